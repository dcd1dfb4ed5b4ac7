//! What the address and the body of an HTTP request say about the service behind it.

use bstr::ByteSlice;

use crate::rules::text::listed;

/// The usual ports of Elasticsearch, CouchDB, Meilisearch, Qdrant, Typesense, InfluxDB, Solr, ClickHouse, Neo4j,
/// ArangoDB, Milvus, RabbitMQ, etcd, Consul and Vault.
const STORE_PORTS: &str = "9200 5984 7700 6333 8108 8086 8983 8123 7474 8529 19530 15672 2379 8500 8200";

/// Kong's port, which a project's own server may have too, and what Kong keeps there.
const KONG: (&str, &str) = (":8001/", "services routes plugins consumers upstreams certificates snis targets");

/// Parts of an address that only a server's administration has: those of Prometheus, Alertmanager, Grafana, Splunk,
/// Caddy, Traefik, HAProxy, Kafka Connect, a schema registry, an image registry and Docker.
const ADMIN_PARTS: &str = "/api/v1/admin/tsdb/ :9093/api/ /api/dashboards/uid/ /api/datasources/ :8089/services \
    :2019/config /api/http/routers /api/http/services /services/haproxy/ :8083/connectors :8081/subjects \
    /manifests/sha256: :2375/";

/// The last part of a path, where a POST deletes.
const DELETE_PATHS: &str = "delete dodelete _delete_by_query delete-batch delete_series batch-delete batchdelete \
    bulk-delete bulk_delete destroy purge purge_all purge_cache prune";

/// Whether it is a server that keeps data or settings, which matter even on this machine.
pub fn is_store(url: &[u8]) -> bool {
    let is_port = |rest: &[u8]| listed(STORE_PORTS, &rest[..rest.find_byteset(b"/?").unwrap_or(rest.len())]);
    let in_kong = url.split_once_str(KONG.0).and_then(|(_, path)| path.split_str("/").next());
    url.split_str(":").skip(1).any(is_port)
        || in_kong.is_some_and(|kind| listed(KONG.1, kind))
        || ADMIN_PARTS.split(' ').any(|part| url.contains_str(part))
}

/// Whether a request that is no `DELETE` deletes all the same.
pub fn address_deletes(url: &[u8], is_read: bool) -> bool {
    let url = url.to_lowercase();
    let (path, query) = url.split_once_str("?").unwrap_or((&url, b""));
    let is_action = |pair: &[u8]| listed("action=delete action=unload _method=delete", pair);
    let last = path.trim_end_with(|c| c == '/').rsplit(|byte| b"/:".contains(byte)).next().unwrap_or_default();
    (!is_read && listed(DELETE_PATHS, last)) || ((!is_read || is_store(&url)) && query.split_str("&").any(is_action))
}

/// Solr's `<delete>`, or a GraphQL mutation such as `volumeDelete(…)`.
pub fn body_deletes(body: &[u8]) -> bool {
    let body = body.to_lowercase();
    let fields = body.split_once_str("mutation").and_then(|(_, rest)| rest.split_once_str("{"));
    let first_field = fields.and_then(|(_, fields)| fields.split_str("(").next());
    body.contains_str("<delete>") || first_field.is_some_and(|name| name.contains_str("delete"))
}

/// Whether it takes a search engine's index out of service, or changes the whole cluster.
pub fn administers(url: &[u8]) -> bool {
    is_store(url) && ["/_close", "/_cluster/", "/_snapshot/", "/_security/"].iter().any(|part| url.contains_str(part))
}
