//! Types.

use super::cursor::{Cursor, text_of};
use super::{Fallible, Importer};
use oxide_ir::{FloatKind, MAX_INTEGER_WIDTH, MAX_NESTING, StructType, Type, TypeKind};

impl<'t> Importer<'t> {
    pub(super) fn ty(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Type> {
        match self.result_type(cursor)? {
            Some(ty) if ty.depth() < MAX_NESTING / 2 => Ok(ty),
            Some(_) => Err("its types nest too deeply".into()),
            None => Err("'void' is not the type of a value".into()),
        }
    }

    /// Any type; `None` for `void`.
    pub(super) fn result_type(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Option<Type>> {
        let result = if cursor.eat_word("void") { None } else { Some(self.value_type(cursor)?) };
        if !cursor.eat('(') {
            return Ok(result);
        }
        let inputs = cursor.list(')', |cursor| match cursor.eat_word("...") {
            true => Ok(None),
            false => self.ty(cursor).map(Some),
        })?;
        Ok(Some(function_type(&inputs, result)))
    }

    fn value_type(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Type> {
        let start = *cursor;
        let float = |kind| Type::new(TypeKind::Float(kind));
        Ok(match cursor.word() {
            "ptr" => Type::pointer(address_space(cursor)?),
            "half" => Type::f16(),
            "bfloat" => Type::bf16(),
            "float" => Type::f32(),
            "double" => Type::f64(),
            "x86_fp80" => float(FloatKind::F80),
            "fp128" => float(FloatKind::F128),
            "" if cursor.at('%') => self.named_struct(cursor.name('%')?)?,
            "" if cursor.at('{') || cursor.rest().starts_with("<{") => {
                self.structure(cursor, None)?
            }
            "" if cursor.eat('[') => {
                let (len, element) = self.repeated(cursor, ']')?;
                Type::array(len, element)
            }
            "" if cursor.eat('<') => {
                let (len, element) = self.repeated(cursor, '>')?;
                Type::vector([len as i64], element)
            }
            word => match word.strip_prefix('i').and_then(|width| width.parse().ok()) {
                Some(width @ ..=MAX_INTEGER_WIDTH) => Type::int(width),
                _ => return start.unexpected(),
            },
        })
    }

    /// `4 x i32`, and then `close`.
    fn repeated(&mut self, cursor: &mut Cursor<'t>, close: char) -> Fallible<(u64, Type)> {
        let len = cursor.number()?;
        cursor.eat_word("x");
        let element = self.ty(cursor)?;
        cursor.expect(close).map(|()| (len, element))
    }

    fn named_struct(&mut self, name: &'t str) -> Fallible<Type> {
        if let Some(&ty) = self.structs.get(name) {
            return Ok(ty);
        }
        let mut cursor = self.definition('%', name)?;
        cursor.eat_word("type");
        let ty = self.structure(&mut cursor, Some(text_of(name)?))?;
        self.structs.insert(name, ty);
        Ok(ty)
    }

    fn structure(&mut self, cursor: &mut Cursor<'t>, name: Option<&'static str>) -> Fallible<Type> {
        let packed = cursor.eat('<');
        let fields = cursor.eat('{').then(|| cursor.list('}', |cursor| self.ty(cursor)));
        let fields = fields.transpose()?;
        if packed {
            cursor.expect('>')?;
        }
        Ok(Type::new(TypeKind::Struct(StructType { name, packed, fields })))
    }
}

/// A function's type, where an input of `None` stands for `...`.
pub(super) fn function_type(inputs: &[Option<Type>], result: Option<Type>) -> Type {
    let variadic = inputs.contains(&None);
    let inputs = inputs.iter().flatten().copied().collect();
    Type::new(TypeKind::LlvmFunction { inputs, result, variadic })
}

/// `addrspace(N)`, or else 0.
pub(super) fn address_space(cursor: &mut Cursor) -> Fallible<u32> {
    match cursor.eat_word("addrspace") {
        true => Cursor::new(cursor.parenthesised().unwrap_or_default()).number(),
        false => Ok(0),
    }
}
