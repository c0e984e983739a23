//! Macros that define a layout once, for the Rust writer and for the TypeScript reader.
//!
//! Each emits TypeScript in a comment of the build's `.d.ts` file, from which `web/build.js` copies
//! it to `web/src/wasm/layout.ts`. Every field type, enum and record `X` has a Rust function
//! `X::write` and a TypeScript function `readX`.

macro_rules! emit_typescript {
    ($($fragment:expr),* $(,)?) => {
        const _: () = {
            #[wasm_bindgen::prelude::wasm_bindgen(typescript_custom_section)]
            const TYPESCRIPT_SOURCE: &str = concat!("/* layout.ts\n", $($fragment,)* "\n*/");
        };
    };
}

/// Defines field types whose readers are in `web/src/metadata-reader.ts`.
macro_rules! define_fields {
    ($(
        $(#[$attribute:meta])*
        $name:ident $(<$generic:ident $(: $bound:path)?>)? ($($parameters:tt)*) $body:block
    )*) => {
        $(
            $(#[$attribute])*
            pub struct $name;

            impl $name {
                pub fn write $(<$generic $(: $bound)?>)? ($($parameters)*) $body
            }
        )*
        $crate::model::layout::emit_typescript!(
            "import { type MetadataReader",
            $(", read", stringify!($name),)*
            " } from '../metadata-reader.js';",
        );
    };
}

/// Defines a field type that is the variant's index in Rust, and its string in TypeScript.
macro_rules! define_enum {
    ($name:ident { $($variant:ident => $variant_name:literal,)* }) => {
        struct $name;

        impl $name {
            fn write(writer: &mut $crate::model::ModelWriter, value: meshwright::model::$name) {
                enum VariantIndex { $($variant,)* }
                let index = match value {
                    $(meshwright::model::$name::$variant { .. } => VariantIndex::$variant,)*
                };
                Count::write(writer, index as usize);
            }
        }

        $crate::model::layout::emit_typescript!(
            "const namesOf", stringify!($name), " = [", $("'", $variant_name, "', ",)* "] as const;\n",
            "const read", stringify!($name), " = (reader: MetadataReader) => namesOf",
            stringify!($name), "[readCount(reader)];",
        );
    };
}

/// Defines a record: a sequence of fields that TypeScript reads as an object. A field is
/// `property: Type = value`, or `property: List[Element] = slice`.
macro_rules! define_record {
    ($name:ident($source:ident: $source_type:ty) {
        $($property:ident: $field:ident $([$element:ident])? = $value:expr,)*
    }) => {
        struct $name;

        impl $name {
            fn write(writer: &mut $crate::model::ModelWriter, $source: $source_type) {
                $($field::write(writer, $value $(, $element::write)?);)*
            }
        }

        $crate::model::layout::emit_typescript!(
            "export const read", stringify!($name), " = (reader: MetadataReader) => ({\n",
            $(
                stringify!($property), ": read", stringify!($field), "(reader",
                $(", read", stringify!($element),)? "),\n",
            )*
            "});",
        );
    };
}

/// Defines a struct of `u32` fields, whose instances JavaScript receives as one `Uint32Array`.
/// TypeScript gets an enum of each field's index, and of the stride.
macro_rules! define_packed_struct {
    ($(#[$attribute:meta])* $name:ident { $($field:ident),* }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name { $($field: u32,)* }

        $crate::model::layout::emit_typescript!(
            "export enum ", stringify!($name), " { ", $(stringify!($field), ", ",)* "stride }",
        );
    };
}

pub(super) use {define_enum, define_fields, define_packed_struct, define_record, emit_typescript};
