//! The parts of a JSON-RPC message. The pass that finds them finds the fields of its body too, so that nothing on a
//! call's path scans a large message again.

use crate::fields::{self, Field};

/// Of a repeated key, the last holds.
#[derive(Default)]
pub struct Envelope {
    pub jsonrpc: Option<Field>,
    pub id: Option<Field>,
    pub method: Option<Field>,
    pub params: Option<Field>,
    pub result: Option<Field>,
    pub error: Option<Field>,
}

impl Envelope {
    pub fn read(text: &str) -> Option<Self> {
        let mut envelope = Self::default();
        for field in fields::read(text, &["params", "result", "error"])? {
            let part = match &*field.name(text) {
                "jsonrpc" => &mut envelope.jsonrpc,
                "id" => &mut envelope.id,
                "method" => &mut envelope.method,
                "params" => &mut envelope.params,
                "result" => &mut envelope.result,
                "error" => &mut envelope.error,
                _ => continue,
            };
            *part = Some(field);
        }
        Some(envelope)
    }
}
