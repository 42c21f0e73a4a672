//! Accessors of any component type, strided, sparse or without data, as plain numbers.

use super::buffers::Source;
use super::item;
use super::schema::{Accessor, Sparse};
use crate::error::{Fault, Outcome, ensure};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: u32, place: &str) -> Outcome<Self> {
        match code {
            5120 => Ok(Self::I8),
            5121 => Ok(Self::U8),
            5122 => Ok(Self::I16),
            5123 => Ok(Self::U16),
            5125 => Ok(Self::U32),
            5126 => Ok(Self::F32),
            _ => Err(Fault::new(place, format_args!("{code} is not a componentType"))),
        }
    }

    fn unsigned_from_code(code: u32, place: &str) -> Outcome<Self> {
        let component = Self::from_code(code, place)?;
        let unsigned = matches!(component, Self::U8 | Self::U16 | Self::U32);
        ensure!(unsigned, place, "indices must be unsigned integers, not of componentType {code}");
        Ok(component)
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The component's bits, widened with zeros.
    fn bits(self, bytes: &[u8]) -> u32 {
        match self.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    fn real(self, bytes: &[u8], normalised: bool) -> f32 {
        let bits = self.bits(bytes);
        let (value, full_scale) = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
            Self::U8 => (bits as f32, f32::from(u8::MAX)),
            Self::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
            Self::U16 => (bits as f32, f32::from(u16::MAX)),
            Self::U32 => (bits as f32, u32::MAX as f32),
        };
        if normalised { (value / full_scale).max(-1.0) } else { value }
    }
}

/// Items at a fixed distance in a buffer view, all known to lie inside it.
struct Items<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl Items<'_> {
    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..]
    }
}

impl Source<'_> {
    /// An accessor of `N` real numbers an item, which may be infinite or NaN.
    pub(super) fn unchecked_reals<const N: usize>(&self, index: usize) -> Outcome<Vec<[f32; N]>> {
        let (accessor, place) = self.accessor::<N>(index)?;
        self.read(accessor, Component::from_code, &place, |component, bytes| component.real(bytes, accessor.normalized))
    }

    /// An accessor of `N` finite real numbers an item.
    pub(super) fn reals<const N: usize>(&self, index: usize) -> Outcome<Vec<[f32; N]>> {
        let items = self.unchecked_reals::<N>(index)?;
        match items.as_flattened().iter().position(|value| !value.is_finite()) {
            Some(at) => {
                Err(Fault::new(format_args!("accessors[{index}]"), format_args!("item {} is not finite", at / N)))
            }
            None => Ok(items),
        }
    }

    /// An accessor of `N` unsigned integers an item.
    pub(super) fn integers<const N: usize>(&self, index: usize) -> Outcome<Vec<[u32; N]>> {
        let (accessor, place) = self.accessor::<N>(index)?;
        self.read(accessor, Component::unsigned_from_code, &place, Component::bits)
    }

    fn accessor<const N: usize>(&self, index: usize) -> Outcome<(&Accessor, String)> {
        let accessor = item(&self.document.accessors, "accessors", index)?;
        let place = format!("accessors[{index}]");
        let expected = match N {
            1 => "SCALAR",
            2 => "VEC2",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        ensure!(accessor.shape == expected, place, "its type is {}, but {expected} is needed", accessor.shape);
        Ok((accessor, place))
    }

    fn read<T: Copy + Default, const N: usize>(
        &self,
        accessor: &Accessor,
        component_of: fn(u32, &str) -> Outcome<Component>,
        place: &str,
        convert: impl Fn(Component, &[u8]) -> T,
    ) -> Outcome<Vec<[T; N]>> {
        let item = |component: Component, bytes: &[u8]| -> [T; N] {
            std::array::from_fn(|field| convert(component, &bytes[field * component.size()..]))
        };
        if let Some(stream) = accessor.draco {
            let (component, bytes) = stream.items(self.draco_mesh(stream.view)?, N, place)?;
            self.budget.spend(bytes.len() / component.size(), size_of::<T>(), place)?;
            return Ok(bytes.chunks_exact(N * component.size()).map(|bytes| item(component, bytes)).collect());
        }
        let component = component_of(accessor.component_type, place)?;
        let (count, item_size, decode) = (accessor.count, N * component.size(), |bytes: &[u8]| item(component, bytes));
        let dense = accessor.buffer_view.map(|view| self.items(view, accessor.byte_offset, count, item_size, place));
        let dense = dense.transpose()?;
        self.budget.spend(count, size_of::<[T; N]>(), place)?;
        let mut result = match dense {
            Some(items) => (0..count).map(|index| decode(items.get(index))).collect(),
            None => vec![[T::default(); N]; count],
        };
        if let Some(Sparse { count: changed, indices, values }) = &accessor.sparse {
            let place = &format!("{place}.sparse");
            ensure!(*changed <= count, place, "it replaces {changed} items of {count}");
            let index_type = Component::unsigned_from_code(indices.component_type, place)?;
            let indices = self.items(indices.buffer_view, indices.byte_offset, *changed, index_type.size(), place)?;
            let values = self.items(values.buffer_view, values.byte_offset, *changed, item_size, place)?;
            for change in 0..*changed {
                let index = index_type.bits(indices.get(change)) as usize;
                ensure!(index < count, place, "index {index} is out of range: the accessor has {count} items");
                result[index] = decode(values.get(change));
            }
        }
        Ok(result)
    }

    fn items(&self, view: usize, offset: usize, count: usize, item_size: usize, place: &str) -> Outcome<Items<'_>> {
        let (bytes, stride) = self.view(view).map_err(|fault| fault.via(place))?;
        let stride = stride.filter(|stride| *stride > 0).unwrap_or(item_size);
        ensure!(stride >= item_size, place, "its items take {item_size} bytes, but the view's stride is {stride}");
        let span = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(item_size));
        ensure!(
            offset.saturating_add(span) <= bytes.len(),
            place,
            "{count} items of {item_size} bytes from byte {offset} do not fit in the {} bytes of bufferViews[{view}]",
            bytes.len()
        );
        Ok(Items { bytes: &bytes[offset..], stride })
    }
}
