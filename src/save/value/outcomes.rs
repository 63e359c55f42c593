//! Lets a part return what a race or a timeout gives.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Error;
use crate::wait::items::Either;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Either")]
enum StoredEither<A, B> {
    Left(A),
    Right(B),
}

impl<A: Serialize, B: Serialize> Serialize for Either<A, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match self {
            Self::Left(value) => StoredEither::Left(value),
            Self::Right(value) => StoredEither::Right(value),
        };
        stored.serialize(serializer)
    }
}

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Deserialize<'de> for Either<A, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match StoredEither::deserialize(deserializer)? {
            StoredEither::Left(value) => Self::Left(value),
            StoredEither::Right(value) => Self::Right(value),
        })
    }
}

/// These names are part of the format.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Error")]
enum StoredError {
    Cancelled,
    Abandoned,
    Panicked(String),
    Failed(String),
    Limit(String),
    Taken,
    EmptyRace,
    AlreadyFinished,
    AlreadyFailed,
    Script(String),
    TimedOut,
}

/// Of a panic and of the game's own error, only the text is kept.
impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match self {
            Self::Cancelled => StoredError::Cancelled,
            Self::TimedOut => StoredError::TimedOut,
            Self::Abandoned => StoredError::Abandoned,
            Self::Panicked(panic) => StoredError::Panicked(panic.message().into()),
            Self::Failed(error) => StoredError::Failed(error.to_string()),
            Self::Limit(text) => StoredError::Limit(text.clone()),
            Self::Taken => StoredError::Taken,
            Self::EmptyRace => StoredError::EmptyRace,
            Self::AlreadyFinished => StoredError::AlreadyFinished,
            Self::AlreadyFailed => StoredError::AlreadyFailed,
            Self::Script(text) => StoredError::Script(text.clone()),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match StoredError::deserialize(deserializer)? {
            StoredError::Cancelled => Self::Cancelled,
            StoredError::TimedOut => Self::TimedOut,
            StoredError::Abandoned => Self::Abandoned,
            StoredError::Panicked(message) => Self::panicked(Box::new(message)),
            StoredError::Failed(text) => {
                Self::Failed(Box::<dyn std::error::Error + Send + Sync>::from(text).into())
            }
            StoredError::Limit(text) => Self::Limit(text),
            StoredError::Taken => Self::Taken,
            StoredError::EmptyRace => Self::EmptyRace,
            StoredError::AlreadyFinished => Self::AlreadyFinished,
            StoredError::AlreadyFailed => Self::AlreadyFailed,
            StoredError::Script(text) => Self::Script(text),
        })
    }
}
