//! Writes and reads `oxide.params`, which describes a kernel's source parameters to whoever launches it.

#[path = "../../frontend/driver/src/kernel_params.rs"]
mod entry;

pub use entry::{ATTRIBUTE, Kind, Param};

use entry::Field;
use oxide_ir::{Attr, Dict, Type};

pub fn write(params: impl IntoIterator<Item = Param>) -> Attr {
    let attr = |field| match field {
        Field::Text(text) => Attr::string(text),
        Field::Number(number) => Attr::int(Type::i64(), number),
        Field::Numbers(numbers) => Attr::int_array(Type::i64(), numbers.iter().copied()),
        Field::Flag => Attr::unit(),
    };
    let params: Vec<Param> = params.into_iter().collect();
    let entries = params.iter().map(|param| param.fields().map(|(key, field)| (key, attr(field))));
    Attr::array(entries.map(|entries| Dict::from_iter(entries).into()))
}

/// `None` if an entry lacks its name, type, kind or size, or a memref's lacks its shape.
pub fn read(list: Attr) -> Option<Vec<Param>> {
    list.as_array()?.iter().map(|entry| read_entry(entry.as_dict()?)).collect()
}

fn read_entry(entry: Dict) -> Option<Param> {
    let text = |key| entry.get(key)?.as_str();
    let number = |key| u64::try_from(entry.get(key)?.as_i64()?).ok();
    let kind = Kind::named(text("kind")?)?;
    let size = number("size").or((kind == Kind::Empty).then_some(0))?;
    let mut param = Param::new(text("name")?, text("type")?, kind, size);
    param.align = number("align");
    param.element = text("element").map(str::to_owned);
    param.writable = entry.get("writable").is_some();
    if kind == Kind::Memref {
        param.shape = Some(entry.get("shape")?.as_ints()?.to_vec());
        if let Some(layout) = entry.get("layout") {
            param.layout = Some(layout.as_ints()?.to_vec());
        }
    }
    Some(param)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_reads_back() {
        let memref = Param {
            align: Some(4),
            element: Some("f32".into()),
            writable: true,
            shape: Some(vec![-1, 3]),
            layout: Some(vec![oxide_ir::DYNAMIC, 3, 1]),
            ..Param::new("m", "memref<?x3xf32>", Kind::Memref, 4)
        };
        let params = vec![memref, Param::new("n", ".u64", Kind::ScalarOrPointer, 8)];
        assert_eq!(read(write(params.clone())), Some(params));
    }
}
