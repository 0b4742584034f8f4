package dev.holdfast.plugin.family;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads the parts of a pool's config that several families have in common. */
public final class PoolFields {
  private PoolFields() {}

  /** Returns the entries of a file's list of pools, and reports a file that has none. */
  public static List<Field> entries(Fields top, String key) {
    Optional<Field> list = top.get(key);
    List<Field> entries = list.map(Field::items).orElse(List.of());
    if (entries.isEmpty() && list.filter(Field::hasErrors).isEmpty()) {
      top.self().error(key + " has no pool; add one, or delete the file to withdraw its resources");
    }
    return entries;
  }

  /** Builds a resource name, and reports on its field each part that the kubelet would refuse. */
  public static Optional<ResourceName> name(
      String domain, Field domainField, String name, Field nameField) {
    Optional<String> badDomain = ResourceName.domainFault(domain);
    Optional<String> badName = ResourceName.nameFault(name);
    badDomain.ifPresent(domainField::error);
    badName.ifPresent(nameField::error);
    return badDomain.isEmpty() && badName.isEmpty()
        ? Optional.of(new ResourceName(domain, name))
        : Optional.empty();
  }

  /** Reads resourcePrefix and resourceName. The name must also suit the replaced plugin. */
  public static Optional<ResourceName> readName(
      Fields pool, String defaultPrefix, Pattern allowed, String allowedInWords) {
    Optional<Field> prefixField = pool.get("resourcePrefix");
    String prefix =
        prefixField.flatMap(Field::text).filter(text -> !text.isEmpty()).orElse(defaultPrefix);
    Optional<Field> nameField = pool.require("resourceName", "give the pool a name");
    Optional<String> name = nameField.flatMap(Field::text);
    if (name.isPresent() && !allowed.matcher(name.get()).matches()) {
      nameField.get().error("found " + Text.quote(name.get()) + "; use only " + allowedInWords);
      return Optional.empty();
    }
    return name.flatMap(
        text -> name(prefix, prefixField.orElse(pool.self()), text, nameField.get()));
  }
}
