//! User properties, as JSON objects.

use serde_json::{Map, Value};
use ufbx::{PropFlags, PropType};

use super::Reader;
use crate::model::Metadata;
use crate::{Result, WarningKind};

/// The approximate size in bytes of one entry of a JSON object.
const ENTRY_SIZE: usize = 128;

impl Reader<'_> {
    pub(super) fn read_user_properties(&mut self, properties: &ufbx::Props) -> Result<Metadata> {
        let mut extras = Map::new();
        self.insert_properties(properties, is_user_defined, &mut extras)?;
        Ok(Metadata::from_extras(extras.into()))
    }

    /// The user properties of `node` and of its attributes other than meshes, and all properties of
    /// its `ObjectMetaData`, in which Revit writes an element's parameters.
    pub(super) fn read_node_properties(&mut self, node: &ufbx::Node) -> Result<Metadata> {
        let mut extras = Map::new();
        let source_elements = node.element.connections_dst.iter().map(|connection| &connection.src);
        let target_elements = node.element.connections_src.iter().map(|connection| &connection.dst);
        for element in source_elements.chain(target_elements) {
            if element.type_ == ufbx::ElementType::MetadataObject {
                self.insert_properties(&element.props, |_| true, &mut extras)?;
            }
        }
        for attribute in &node.scale_helper.as_deref().unwrap_or(node).all_attribs {
            if attribute.type_ != ufbx::ElementType::Mesh {
                self.insert_properties(&attribute.props, is_user_defined, &mut extras)?;
            }
        }
        self.insert_properties(&node.element.props, is_user_defined, &mut extras)?;
        Ok(Metadata::from_extras(extras.into()))
    }

    fn insert_properties(
        &mut self,
        properties: &ufbx::Props,
        is_included: fn(&ufbx::Prop) -> bool,
        extras: &mut Map<String, Value>,
    ) -> Result<()> {
        self.budget.consume(properties.props.len(), 1)?;
        for property in properties.props.iter().filter(|property| is_included(property)) {
            self.budget.consume(1, ENTRY_SIZE)?;
            if let Some(value) = self.convert_property(property)? {
                extras.insert(self.decode_string(property.name.as_bytes())?, value);
            }
        }
        Ok(())
    }

    fn convert_property(&mut self, property: &ufbx::Prop) -> Result<Option<Value>> {
        let has_flag = |flag| property.flags.has_any(flag);
        let ufbx::Vec4 { x, y, z, w } = property.value_vec4;
        let text = self.decode_string(property.value_str.as_bytes())?;
        Ok(Some(match property.type_ {
            // A compound only groups the properties whose names start with its own.
            PropType::Compound => return Ok(None),
            PropType::Blob | PropType::Reference => {
                let message = "user properties of type blob or reference were omitted";
                self.model.warnings.add(WarningKind::Ignored, message);
                return Ok(None);
            }
            PropType::Boolean => (property.value_int != 0).into(),
            PropType::Integer => {
                // An enum lists its labels as `a~b~c`.
                let label_index = usize::try_from(property.value_int).ok();
                let label = label_index.and_then(|label_index| text.split('~').nth(label_index));
                label
                    .filter(|label| !label.is_empty())
                    .map_or(property.value_int.into(), Value::from)
            }
            _ if has_flag(PropFlags::VALUE_VEC4) => vec![x, y, z, w].into(),
            _ if has_flag(PropFlags::VALUE_VEC3) => vec![x, y, z].into(),
            _ if has_flag(PropFlags::VALUE_VEC2) => vec![x, y].into(),
            // Types such as `ULongLong` can exceed the integers of `f64`.
            PropType::Unknown
                if has_flag(PropFlags::VALUE_INT) && property.value_int as f64 == x =>
            {
                property.value_int.into()
            }
            _ if has_flag(PropFlags::VALUE_REAL) => x.into(),
            _ => text.into(),
        }))
    }
}

pub fn is_user_defined(property: &ufbx::Prop) -> bool {
    property.flags.has_any(PropFlags::USER_DEFINED)
}
