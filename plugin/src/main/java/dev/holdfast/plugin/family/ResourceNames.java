package dev.holdfast.plugin.family;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import java.util.Optional;
import java.util.regex.Pattern;

/** Builds a pool's resource name from its config, and reports what the kubelet would refuse. */
public final class ResourceNames {
  private ResourceNames() {}

  /** {@code domainField} is where to report a bad domain. */
  public static Optional<ResourceName> of(
      String domain, Field domainField, String name, Field nameField) {
    Optional<String> badDomain = ResourceName.domainFault(domain);
    Optional<String> badName = ResourceName.nameFault(name);
    badDomain.ifPresent(domainField::error);
    badName.ifPresent(nameField::error);
    return badDomain.isEmpty() && badName.isEmpty()
        ? Optional.of(new ResourceName(domain, name))
        : Optional.empty();
  }

  /**
   * Reads {@code resourceName} and {@code resourcePrefix}; the name must also suit the replaced
   * plugin.
   */
  public static Optional<ResourceName> read(
      Fields pool, String defaultPrefix, Pattern allowed, String allowedInWords) {
    Optional<Field> prefixField = pool.get("resourcePrefix");
    String prefix =
        prefixField.flatMap(Field::text).filter(text -> !text.isEmpty()).orElse(defaultPrefix);
    return pool.require("resourceName", "give the pool a name")
        .flatMap(nameField ->
            nameField
                .text()
                .flatMap(name -> {
                  if (!allowed.matcher(name).matches()) {
                    nameField.error("found " + Text.quote(name) + "; use only " + allowedInWords);
                    return Optional.empty();
                  }
                  return of(prefix, prefixField.orElse(pool.self()), name, nameField);
                }));
  }
}
