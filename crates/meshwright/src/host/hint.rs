//! Hint messages for hosts whose load options are the fields of
//! [`Settings`](crate::stage::Settings): the npm package and the C interface.

use crate::Hint;

/// For [`Loader::format_hints_with`](crate::Loader::format_hints_with). It omits the hint about a
/// root directory, which is not a setting.
pub fn format_settings_hint(hint: &Hint) -> Option<String> {
    let message = match hint {
        Hint::SetEncoding => {
            "if names are in a legacy code page, set the option `encoding`, such as to gbk, \
             shift_jis or windows-1252"
        }
        Hint::SetScale => "if the file is not in metres, set the option `scale`",
        _ => return None,
    };
    Some(message.into())
}
