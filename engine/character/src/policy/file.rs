//! Policies as safetensors files.

use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::{Build, Policy, Weights};
use crate::Error;

/// The one entry of the file's metadata, since several would come in any order.
const KEY: &str = "sinew_policy";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    body: Build,
    /// The policy's content hash, in hexadecimal.
    checksum: String,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid("policy", format!("the file is damaged, or is no safetensors file: {cause}"))
}

impl Policy {
    /// Reads a file that `sinew train` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let place = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|error| Error::invalid(&place, error.to_string()))?;
        Self::from_bytes(&bytes).map_err(|error| Error::invalid(place, error.to_string()))
    }

    /// Reads the bytes of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (file, (_, metadata)) =
            (SafeTensors::deserialize(bytes).map_err(damaged)?, SafeTensors::read_metadata(bytes).map_err(damaged)?);
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(KEY));
        let header =
            header.ok_or_else(|| Error::invalid("policy", format!("the file has no `{KEY}` in its metadata")))?;
        let Version { version } = serde_json::from_str(header).map_err(damaged)?;
        if version != VERSION {
            return Err(Error::invalid(
                "policy",
                format!("the file is of version {version}, and this Sinew reads {VERSION}"),
            ));
        }
        let Header { body, checksum, .. } = serde_json::from_str(header).map_err(damaged)?;
        let values = |name: &str| match file.tensor(name).map_err(damaged)? {
            tensor if tensor.dtype() == Dtype::F32 => Ok(bytemuck::pod_collect_to_vec(tensor.data())),
            _ => Err(damaged(format!("`{name}` is not of 32-bit floats"))),
        };
        let layer = |index| Ok((values(&format!("layers.{index}.weight"))?, values(&format!("layers.{index}.bias"))?));
        let layers = (0..(file.len() / 2).saturating_sub(1)).map(layer).collect::<Result<_, Error>>()?;
        let policy = Self::of(&Weights { mean: values("input.mean")?, scale: values("input.scale")?, layers }, body)?;
        let is_whole = checksum == format!("{:016x}", policy.content_hash()) && policy.leg_length() > 0.0;
        if is_whole { Ok(policy) } else { Err(damaged("its checksum does not match")) }
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (network, body) = self.0.trained.as_ref().ok_or_else(|| Error::invalid("policy", "it has no network"))?;
        let header = Header { version: VERSION, body: body.clone(), checksum: format!("{:016x}", self.content_hash()) };
        let view =
            |(name, shape, values)| Ok((name, TensorView::new(Dtype::F32, shape, bytemuck::cast_slice(values))?));
        let tensors = network.weights.tensors().map(view).collect::<Result<Vec<_>, safetensors::SafeTensorError>>();
        let metadata = [(KEY.to_owned(), serde_json::to_string(&header).map_err(damaged)?)];
        safetensors::serialize(tensors.map_err(damaged)?, Some(metadata.into_iter().collect())).map_err(damaged)
    }
}
