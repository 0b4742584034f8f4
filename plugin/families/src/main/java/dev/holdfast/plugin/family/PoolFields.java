package dev.holdfast.plugin.family;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.AllocationPolicy;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the parts of a pool's config that several families have in common. */
public final class PoolFields {
  public static final String ALLOCATION_POLICY = "allocationPolicy";

  private PoolFields() {}

  /**
   * Returns the entries of a file's list of pools. Controllers write [] or null for a node that has
   * none, but a key with nothing after it may be a file that is half written.
   */
  public static List<Field> entries(Fields top, String key) {
    Optional<Field> list = top.get(key);
    if (list.isEmpty() && !top.hasExplicitNull(key)) {
      top.self().error(key + " has no value; add a pool, or write [] for a node without any");
    }
    return list.map(Field::items).orElse(List.of());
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

  public static Optional<AllocationPolicy> allocationPolicy(Fields pool) {
    return pool.get(ALLOCATION_POLICY).flatMap(PoolFields::policy);
  }

  /** For a pool whose devices have no port or core to choose by. */
  public static void warnOfAllocationPolicy(Fields pool) {
    pool.get(ALLOCATION_POLICY)
        .ifPresent(field ->
            field.warning(
                "is ignored, because only SR-IOV and exclusive CPU pools choose their devices;"
                    + " remove it"));
  }

  private static Optional<AllocationPolicy> policy(Field field) {
    Optional<String> written = field.value().asScalar().map(scalar -> scalar.text().strip());
    Optional<AllocationPolicy> policy =
        written.flatMap(text ->
            Stream.of(AllocationPolicy.values())
                .filter(known -> known.key().equalsIgnoreCase(text))
                .findFirst());
    if (policy.isEmpty() && !written.equals(Optional.of(""))) {
      field.error(
          "found " + field.value().describe() + "; write packed or spread, or remove the key");
    }
    return policy;
  }
}
