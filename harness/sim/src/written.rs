//! Calls as they are written into a file. Bodies are text, so that a person can read them and a secret can be found.

pub(crate) mod text {
    use bytes::Bytes;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(body: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&String::from_utf8_lossy(body))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        String::deserialize(deserializer).map(Bytes::from)
    }
}

pub(crate) mod request {
    use std::sync::Arc;

    use bytes::Bytes;
    use haltproof_primitives::transport::Request;
    use http::header::HOST;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    #[derive(Serialize, Deserialize)]
    struct Written {
        method: String,
        uri: String,
        headers: Vec<(String, String)>,
        #[serde(with = "super::text")]
        body: Bytes,
    }

    pub(crate) fn serialize<S: Serializer>(request: &Arc<Request>, serializer: S) -> Result<S::Ok, S::Error> {
        // The host names a port, which differs from run to run.
        let headers = request.headers().iter().filter(|(name, _)| **name != HOST);
        let headers = headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
        let (method, uri) = (request.method().to_string(), request.uri().to_string());
        Written { method, uri, headers: headers.collect(), body: request.body().clone() }.serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Request>, D::Error> {
        let Written { method, uri, headers, body } = Written::deserialize(deserializer)?;
        let request = http::Request::builder().method(method.as_str()).uri(uri);
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        request.body(body).map(Arc::new).map_err(Error::custom)
    }
}
