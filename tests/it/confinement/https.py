"""Serves the repositories in the home folder over https on loopback, to one password, and prints its port."""

import base64
import http.server
import os
import ssl
import subprocess

home = os.environ["HOME"]


class Git(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"dev:s3cret").decode():
            return self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic\r\n\r\n")
        path, _, query = self.path.partition("?")
        cgi = dict(GIT_PROJECT_ROOT=home, GIT_HTTP_EXPORT_ALL="1", REMOTE_USER="dev", PATH_INFO=path, QUERY_STRING=query)
        cgi.update(os.environ, REQUEST_METHOD=self.command, CONTENT_TYPE=self.headers["Content-Type"] or "")
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        answer = subprocess.run(["git", "http-backend"], env=cgi, input=body, stdout=subprocess.PIPE).stdout
        head, content = answer.split(b"\r\n\r\n", 1)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n%s" % (head, len(content), content))

    do_POST = do_GET


server = http.server.HTTPServer(("127.0.0.1", 0), Git)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(f"{home}/tls.crt", f"{home}/tls.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
