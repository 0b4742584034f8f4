package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.syntax.Fields;

/** Keys of the replaced plugin's first config format, which its later releases ignore. */
final class ObsoleteKeys {
  private ObsoleteKeys() {}

  static void warn(Fields object, String key) {
    object.ignore(key);
    // Not through Fields.get, which would make it a key to suggest for a misspelt one.
    object
        .self()
        .entries()
        .forEach((written, field) -> {
          if (written.equalsIgnoreCase(key) && !field.value().isNull()) {
            field.warning("is obsolete here and is ignored, as by the replaced plugin; remove it");
          }
        });
  }
}
