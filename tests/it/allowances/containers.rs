//! `containers`, over a day's work with Docker, Compose and Podman.

use super::assert_covers;
use crate::sandbox::Sandbox;

const COMPOSE: &str = "\
x-usual: &usual
  restart: unless-stopped
services:
  db:
    <<: *usual
    image: postgres:17
    environment: { privileged: 'yes', source: /etc }
    volumes: [data:/var/lib/postgresql/data, './db/init.sql:/docker-entrypoint-initdb.d/init.sql:ro']
  runtime:
    build: { context: ., dockerfile: Dockerfile }
    privileged: false
    ports: ['${PORT:-8000}:8000']
    volumes:
      - ${PWD}/src:/app/src
      - /app/node_modules
      - { type: bind, source: ./static, target: /static }
volumes:
  data:
";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("compose.yaml", COMPOSE);
    sandbox
}

#[test]
fn a_day_with_containers() {
    let covered = [
        "docker build -t shop:dev --build-arg VERSION=1 .",
        "docker buildx build --platform linux/amd64 --load -f docker/Dockerfile --output type=local,dest=out src",
        "docker pull postgres:17",
        "docker tag shop:dev shop:latest",
        "docker run --rm -it -v \"$PWD\":/work -w /work -e CI=1 python:3.13 pytest -q",
        "docker run -d --name db -p 5432:5432 -v data:/var/lib/postgresql/data --health-cmd pg_isready postgres:17",
        "docker run --rm --mount type=bind,src=\"$(pwd)/src\",dst=/src,readonly --network shop alpine ls /src",
        "docker run --rm --user \"$(id -u):$(id -g)\" \"shop:$(git rev-parse --short HEAD)\" --version",
        "docker run --rm debian sh -c 'apt-get update && apt-get install -y curl'",
        "docker exec db pg_isready -U postgres",
        "docker exec -it web sh -c 'cat /etc/os-release; ls /app'",
        "docker cp web:/app/coverage.xml coverage.xml",
        "docker stop db && docker rm db",
        "docker container restart db",
        "docker rm -f db web",
        "docker rmi shop:dev",
        "docker image prune -f",
        "docker network create shop",
        "docker volume create data",
        "docker compose up -d --build --wait",
        "cd src && docker compose build",
        "docker compose -f compose.yaml run --rm runtime python manage.py test",
        "docker compose exec -T runtime pytest",
        "docker compose restart db",
        "docker compose down --remove-orphans",
        "docker-compose up -d",
        "podman run --rm -v ./src:/src:Z alpine true",
    ];
    let never = [
        "docker compose down -v",
        "docker volume rm data",
        "docker rm -v db",
        "docker system prune -af",
        "docker run --privileged alpine",
        "docker run --cap-add SYS_ADMIN alpine",
        "docker run --pid=host alpine",
        "docker run --device /dev/sda alpine",
        "docker run --unlisted value --cap-add ALL alpine",
        "docker run $(cat flags) alpine",
        "docker exec --privileged db true",
        "docker run -v /var/run/docker.sock:/var/run/docker.sock alpine",
        "docker run -v ~/.ssh:/keys:ro alpine",
        "docker run -v ..:/up alpine",
        "docker run -v \"$(cat place)\":/x alpine",
        "docker run --mount type=bind,source=/etc,target=/x,readonly alpine",
        "docker run --mount type=volume,dst=/x,volume-opt=device=/etc alpine",
        "docker volume create -o type=none -o device=/etc -o o=bind etc",
        "docker build ~",
        "docker build --secret id=aws,src=$HOME/.aws/credentials .",
        "docker build -o ~/bin .",
        "docker buildx build --output type=image,push=true .",
        "docker buildx build --push .",
        "docker cp ~/.ssh/id_ed25519 db:/key",
        "docker cp db:/x ~/.bashrc",
        "docker push shop",
        "docker compose push",
        "docker login",
        "docker -H ssh://box run alpine",
        "DOCKER_HOST=tcp://box:2375 docker-compose up",
        "docker --context production compose down",
        "podman --remote run alpine",
        "docker context use production",
        "docker swarm init",
        "docker exec db dropdb shop",
        "docker run --rm node npm publish",
        "minikube start",
    ];
    assert_covers(&project(), "containers", &covered, &never);
}

#[test]
fn a_compose_file_is_read_for_what_it_asks_of_the_machine() {
    let sandbox = project();
    for service in [
        "privileged: true",
        "cap_add: [SYS_ADMIN]",
        "pid: host",
        "volumes: ['/:/host']",
        "volumes: ['~/.aws:/root/.aws:ro']",
        "volumes: ['../other:/other']",
        "volumes: ['${DATA}:/data']",
        "volumes: [{ type: bind, source: /var/run/docker.sock, target: /s }]",
        "labels: &far ['/:/host'], volumes: *far",
        "build: ..",
        "extends: { file: other.yaml, service: a }",
        "image: [",
    ] {
        sandbox.write("compose.override.yaml", format!("services:\n  db: {{ {service} }}\n"));
        let never = ["docker compose up", "docker compose run db true", "docker compose -f compose.override.yaml up"];
        assert_covers(&sandbox, "containers", &["docker compose down", "docker compose -f compose.yaml up"], &never);
    }
    let written = "printf 'services: {a: {privileged: true}}' > new.yaml && docker compose -f new.yaml up";
    assert_covers(&sandbox, "containers", &[], &[written]);
}

#[test]
fn the_context_in_use_says_which_host_it_is() {
    let sandbox = project();
    sandbox.stub("docker", "echo \"$*\" >> ~/runs").write("../.docker/config.json", r#"{"currentContext": "desk"}"#);
    let meta =
        format!("../.docker/contexts/meta/{}/meta.json", hex::encode(<sha2::Sha256 as sha2::Digest>::digest("desk")));
    for (host, code) in [("unix:///run/desk.sock", 0), ("ssh://box", 126)] {
        sandbox.write(&meta, format!(r#"{{"Endpoints": {{"docker": {{"Host": "{host}"}}}}}}"#));
        sandbox.agent(&["--allow", "containers"], "docker compose up").exits(code);
    }
    assert_eq!(sandbox.read("../runs"), "compose up\n");
}
