//! `--when PATH=VALUE`, read into conditions on a call's arguments.

use serde_json::Value;

use super::{Condition, Test};
use crate::{Error, Result, excerpt};

/// The same path twice means either value.
pub fn conditions(pairs: &[(String, String)]) -> Result<Vec<Condition>> {
    let mut conditions: Vec<Condition> = vec![];
    for (name, value) in pairs {
        let (path, test) = (path(name)?, test(value)?);
        match (conditions.iter_mut().find(|it| it.path == path).map(|it| &mut it.test), test) {
            (None, test) => conditions.push(Condition { path, test }),
            (Some(Test::OneOf(values)), Test::OneOf(more)) => values.extend(more),
            _ => {
                let detail = format!("{} is named twice, with a glob.", excerpt(name));
                return Err(Error::invalid(detail, "Set a rule of its own for each glob."));
            }
        }
    }
    Ok(conditions)
}

pub fn path(text: &str) -> Result<Vec<String>> {
    if text.split('.').any(str::is_empty) {
        let detail = format!("\"{}\" is not a path into the arguments.", excerpt(text));
        return Err(Error::invalid(detail, "Join the keys with dots, as in issue.labels.0."));
    }
    Ok(text.split('.').map(Into::into).collect())
}

fn test(text: &str) -> Result<Test> {
    let unfit = |cause: &str| {
        let next = r#"Give a value, a glob, a list such as ["a","b"], or exact text in double quotes."#;
        Err(Error::invalid(format!("The value {} {cause}.", excerpt(text)), next))
    };
    match serde_json::from_str(text) {
        Ok(Value::Array(values)) if values.is_empty() => unfit("is an empty list"),
        Ok(Value::Array(values)) => Ok(Test::OneOf(values)),
        Ok(value @ (Value::Number(_) | Value::Bool(_) | Value::String(_))) => Ok(Test::OneOf(vec![value])),
        // Most likely a list whose quotes the shell took. As text it would never match, and a deny would be void.
        Err(_) if text.starts_with('[') && text.ends_with(']') => unfit("is not a JSON list"),
        _ if text.contains(['*', '?']) => Ok(Test::Glob(text.into())),
        _ => Ok(Test::OneOf(vec![text.into()])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(flags: &[&str]) -> Result<String> {
        let pairs: Vec<_> = flags
            .iter()
            .filter_map(|flag| flag.split_once('='))
            .map(|(path, value)| (path.into(), value.into()))
            .collect();
        Ok(conditions(&pairs)?.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and "))
    }

    #[test]
    fn a_value_is_read_by_its_shape() {
        for (flags, meaning) in [
            (&["repo=acme/web"][..], r#"repo is "acme/web""#),
            (&["q=a=b"], r#"q is "a=b""#),
            (&["q="], r#"q is """#),
            (&["n=7"], "n is 7"),
            (&["n=007"], r#"n is "007""#),
            (&[r#"n="7""#], r#"n is "7""#),
            (&["draft=true"], "draft is true"),
            (&["v=null"], r#"v is "null""#),
            (&["channel=#exec-*"], "channel matches #exec-*"),
            (&[r#"q="why?""#], r#"q is "why?""#),
            (&[r#"a=["x*",1]"#], r#"a is one of ["x*",1]"#),
            (&["a=x", "b.c=1", r#"a=["y"]"#], r#"a is one of ["x","y"] and b.c is 1"#),
        ] {
            assert_eq!(read(flags).unwrap(), meaning);
        }
        assert_eq!(path("issue.labels.0").unwrap(), ["issue", "labels", "0"]);
    }

    #[test]
    fn what_would_not_mean_what_it_seems_to_is_refused() {
        for flags in [&["a..b=1"][..], &["a.=1"], &["a=[]"], &["a=[x,y]"], &["a=x*", "a=y"], &["a=x", "a=y?"]]
        {
            assert!(read(flags).is_err(), "{flags:?}");
        }
    }
}
