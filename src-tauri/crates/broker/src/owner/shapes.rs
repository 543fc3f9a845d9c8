//! Reading requests and writing replies.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::request::Parts;
use lanyard_model::api::Shape;
use lanyard_model::{Code, Error, excerpt, limits};
use serde::de::DeserializeOwned;

pub type Reply<T> = Result<Shown<T>, Failed>;

pub struct Shown<T>(pub T);

pub struct Failed(Error);

/// A JSON body, whatever its content type says. An empty one stands for `{}`.
pub struct Input<T>(pub T);

pub struct Params<T>(pub T);

impl<T: Shape> IntoResponse for Shown<T> {
    fn into_response(self) -> Response {
        Json(self.0).into_response()
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failed {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            Code::InvalidInput => StatusCode::BAD_REQUEST,
            Code::ProofNeeded | Code::WrongPassphrase | Code::Denied | Code::NotAttached | Code::Paused => {
                StatusCode::FORBIDDEN
            }
            Code::NotFound | Code::UnknownTool => StatusCode::NOT_FOUND,
            Code::NameTaken | Code::NoVault | Code::VaultExists => StatusCode::CONFLICT,
            Code::VaultLocked | Code::KeyMissing | Code::KeychainUnavailable => StatusCode::LOCKED,
            Code::StorageFailed | Code::VaultDamaged | Code::VaultTooNew => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(self.0)).into_response()
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for Input<T> {
    type Rejection = Failed;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failed> {
        let body = axum::body::to_bytes(request.into_body(), limits::MESSAGE_BYTES).await;
        let body = body.map_err(|_| {
            unfit(format_args!("it is over the limit of {} MiB", limits::MESSAGE_BYTES >> 20))
        })?;
        let body = body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&body).trim_ascii();
        serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map(Self).map_err(unfit)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Failed;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failed> {
        Query::try_from_uri(&parts.uri).map(|Query(params)| Self(params)).map_err(unfit)
    }
}

fn unfit(cause: impl std::fmt::Display) -> Failed {
    let mut cause = cause.to_string();
    // Serde quotes a string that is in the wrong place, and it may be a secret.
    if let Some((start, end)) =
        cause.find("string \"").zip(cause.rfind("\", expected")).filter(|(start, end)| start < end)
    {
        cause.replace_range(start..=end, "a string");
    }
    Error::invalid(
        format!("The request cannot be read: {}.", excerpt(&cause)),
        "Correct it and send it again.",
    )
    .into()
}

/// What a request sets, for the sentence that the owner confirms. The values of `secret` fields are left out.
pub fn changes<T: Shape + Default>(request: &T, secret: &[&str]) -> String {
    let (fields, unset) = (serde_json::json!(request), serde_json::json!(T::default()));
    let set = fields.as_object().into_iter().flatten().filter(|(name, value)| unset[name] != **value);
    let said = set.map(|(name, value)| {
        let words = name.replace('_', " ");
        match value.as_bool() {
            _ if secret.contains(&name.as_str()) => format!("new {words}"),
            Some(is_on) => format!("\"{words}\" {}", if is_on { "on" } else { "off" }),
            None => format!("{words} {value}"),
        }
    });
    said.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misplaced_string_is_not_repeated() {
        let cause = serde_json::from_str::<Vec<u8>>(r#""X-Key: \", expected s3cret""#).unwrap_err();
        let detail = &unfit(cause).0.detail;
        assert!(detail.contains("invalid type: a string, expected a sequence"), "{detail}");
    }
}
