package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.FlagReader;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.PoolFields;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.KeyLevels;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the config of generic-device-plugin, from a file or from its {@code --device} flags. */
public record GenericFamily(FamilyOptions options) implements Family {
  static final KeyLevels LEVELS =
      new KeyLevels(
          new KeyLevels.Level("at the top of the file", List.of(), List.of("domain", "devices")),
          new KeyLevels.Level(
              "in a device, beside its groups", List.of(), List.of("name", "groups")),
          new KeyLevels.Level(
              "in a group, beside its paths or usb", List.of(), List.of("count", "paths", "usb")),
          new KeyLevels.Level(
              "in an entry of paths",
              List.of("path"),
              List.of("mountPath", "type", "permissions", "readOnly", "limit", "optional")),
          new KeyLevels.Level(
              "in an entry of usb", List.of("vendor", "product", "serial"), List.of("nodes")));

  private static final String DEFAULT_DOMAIN = "devic.es";
  private static final Pattern NAME = Pattern.compile("[a-z0-9][-a-z0-9]*[a-z0-9]");

  /** Keys of the replaced plugin's file that set up its process, and what takes their place. */
  private static final List<Map.Entry<String, String>> PROCESS_KEYS =
      List.of(
          Map.entry("plugin-directory", "use --plugin-directory or HOLDFAST_PLUGIN_DIR"),
          Map.entry("log-level", "use --log-level or HOLDFAST_LOG_LEVEL"),
          Map.entry("listen", "the watchdog serves health and metrics"),
          Map.entry("version", "use --version"));

  @Override
  public String key() {
    return "devices";
  }

  @Override
  public boolean recognises(Value.Mapping top) {
    // Beside --device flags, a file may hold nothing but settings.
    return Stream.of(key(), "device", DeviceFlags.DEVICE).anyMatch(top::hasIgnoringCase)
        || (!top.entries().isEmpty()
            && top.entries().stream().allMatch(entry -> isSetting(entry.key())));
  }

  /** The replaced plugin reads its config.json as YAML, so that may be in flow style. */
  @Override
  public boolean acceptsYaml() {
    return true;
  }

  @Override
  public Optional<FlagReader> flagReader() {
    return Optional.of(new DeviceFlags());
  }

  @Override
  public List<PoolDefinition> pools(String file, Fields top) {
    boolean fromFlags = top.self().entries().containsKey(DeviceFlags.DEVICE);
    List<Field> devices = fromFlags ? top.items(DeviceFlags.DEVICE) : devicesInFile(top);
    Optional<String> domain = domain(top, !devices.isEmpty());
    for (Map.Entry<String, String> setting : PROCESS_KEYS) {
      top.get(setting.getKey())
          .ifPresent(field -> field.note("has no effect in a file; " + setting.getValue()));
    }
    top.warnOfUnknownKeys(LEVELS);
    if (devices.size() > Limits.POOLS) {
      top.self().error(tooMany(devices.size() + " devices"));
      return List.of();
    }
    Scalars scalars = fromFlags ? Scalars.IN_FLAG : Scalars.IN_FILE;
    Map<String, Location> names = new HashMap<>();
    List<PoolDefinition> pools = new ArrayList<>();
    for (Field device : devices) {
      // A flag's location already says which flag it is.
      (fromFlags ? Field.root(device.value(), device.problems()) : device)
          .object()
          .flatMap(fields -> pool(fields, domain, scalars, names))
          .ifPresent(pools::add);
    }
    return pools;
  }

  static String tooMany(String found) {
    return "found "
        + found
        + ", and a node may have "
        + Limits.POOLS
        + " pools; merge or remove some";
  }

  private List<Field> devicesInFile(Fields top) {
    Optional<Field> plural = top.get(key());
    Optional<Field> singular = top.get("device");
    if (plural.isPresent()) {
      singular.ifPresent(field -> field.warning("is ignored beside devices; merge the two lists"));
    }
    return PoolFields.entries(
        top,
        plural.isEmpty() && (singular.isPresent() || top.hasExplicitNull("device"))
            ? "device"
            : key());
  }

  /** Returns nothing if the file has an invalid domain. */
  private Optional<String> domain(Fields top, boolean needed) {
    Optional<Field> field = top.get("domain");
    if (options.domain().isPresent()) {
      return options.domain();
    }
    if (field.isEmpty() && !needed) {
      return Optional.empty();
    }
    if (field.isEmpty()) {
      top.self()
          .warning(
              "no domain is given, so the default "
                  + DEFAULT_DOMAIN
                  + " applies; generic-device-plugin used squat.ai before 0.2.0, so set domain or"
                  + " --domain to the one that your pods ask for");
      return Optional.of(DEFAULT_DOMAIN);
    }
    Optional<String> domain = field.get().text();
    domain.flatMap(ResourceName::domainFault).ifPresent(field.get()::error);
    return domain.filter(_ -> !field.get().hasErrors());
  }

  private static Optional<GenericPool> pool(
      Fields device, Optional<String> domain, Scalars scalars, Map<String, Location> names) {
    Field self = device.self();

    Optional<String> name =
        device
            .require("name", "give the device a name")
            .flatMap(field -> name(field, scalars, names));
    List<Group> groups =
        device.list("groups", field -> field.object().flatMap(new GroupReader(scalars)::read));
    PoolFields.warnOfAllocationPolicy(device);
    device.warnOfUnknownKeys(LEVELS);
    if (self.hasErrors()) {
      return Optional.empty();
    }
    if (groups.isEmpty()) {
      self.warning("is advertised empty; add groups with paths or usb");
    }
    boolean emptied = device.get("groups").map(Field::items).filter(List::isEmpty).isPresent();
    return domain.flatMap(prefix ->
        name.map(
            valid -> new GenericPool(new ResourceName(prefix, valid), self.at(), groups, emptied)));
  }

  private static Optional<String> name(Field field, Scalars scalars, Map<String, Location> names) {
    Optional<String> name = scalars.text(field).map(String::strip);
    name.ifPresent(text -> {
      Location earlier = names.putIfAbsent(text, field.at());
      if (!NAME.matcher(text).matches()) {
        field.error(
            "found "
                + Text.quote(text)
                + "; use two or more lower-case letters, digits and hyphens, with no hyphen at"
                + " either end");
      } else if (earlier != null) {
        field.error(
            Text.quote(text)
                + " is already used at "
                + earlier
                + "; merge their groups, or rename one");
      } else {
        ResourceName.nameFault(text).ifPresent(field::error);
      }
    });
    return name;
  }

  private static boolean isSetting(String key) {
    return key.equalsIgnoreCase("domain")
        || PROCESS_KEYS.stream().anyMatch(setting -> setting.getKey().equalsIgnoreCase(key));
  }
}
