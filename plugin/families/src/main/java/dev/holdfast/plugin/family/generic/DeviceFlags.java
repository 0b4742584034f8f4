package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.FlagReader;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
import dev.holdfast.proto.nri.Container;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads generic-device-plugin's {@code --device} flags. They come from our own command line, from a
 * file with a container's {@code args}, or from a whole DaemonSet.
 */
public final class DeviceFlags implements FlagReader {
  /** The flag, and the key under which {@link #documents} lists its values. */
  static final String DEVICE = "--device";

  private static final String DOMAIN = "domain";

  /**
   * Returns our own flags as the arguments that {@link #documents} reads. They include the domain
   * of the files, so that a file that breaks later cannot rename their resources.
   */
  public static List<String> arguments(List<String> devices, Stream<Value> files) {
    return Stream.concat(
            devices.stream().map(device -> DEVICE + "=" + device),
            domainIn(files).map(domain -> "--domain=" + domain.text()).stream())
        .toList();
  }

  @Override
  public String flag() {
    return DEVICE;
  }

  @Override
  public String replacedFileWarning() {
    return "--device flags replace the devices of this file, and only its domain is read, at"
        + " start-up; keep all devices in one of the two places";
  }

  @Override
  public List<Container> select(List<Container> containers, Problems problems) {
    for (Container container : containers) {
      for (Value value : values(container, "resource-prefix")) {
        problems.warning(
            value.at(),
            "--resource-prefix is not taken from a manifest; give it to holdfast-plugin itself");
      }
    }
    return containers.stream().filter(container -> !values(container, "device").isEmpty()).toList();
  }

  /** As in the replaced plugin, a container's domain wins over the file's. */
  @Override
  public Optional<Value> withSettings(Value file, List<Container> containers, Problems problems) {
    List<Value.Scalar> domains =
        containers.stream().flatMap(container -> domainOf(container).stream()).toList();
    if (domains.isEmpty() || !(file instanceof Value.Mapping top)) {
      return Optional.of(file);
    }
    Value.Scalar domain = domains.getFirst();
    List<String> names = domains.stream().map(each -> Text.quote(each.text())).distinct().toList();
    if (names.size() > 1) {
      problems.error(
          file.at(),
          "the manifest's containers set DOMAIN or --domain to "
              + Text.some(names, 5)
              + "; save this config as a file of its own, with its domain");
      return Optional.empty();
    }
    List<Value.Entry> entries = new ArrayList<>(top.entries());
    entries.removeIf(entry -> entry.key().equalsIgnoreCase(DOMAIN));
    entries.add(new Value.Entry(DOMAIN, domain, domain.at()));
    return Optional.of(new Value.Mapping(entries, top.at()));
  }

  @Override
  public Stream<Value> documents(
      String file, List<Container> containers, Stream<Value> files, Problems problems) {
    Optional<Value.Scalar> fileDomain = domainIn(files);
    Location at = Location.of(file);
    return containers.stream()
        .map(container -> {
          List<Value.Entry> entries = new ArrayList<>();
          entries.add(
              new Value.Entry(
                  DEVICE, new Value.Sequence(devices(file, container, problems), at), at));
          domainOf(container)
              .or(() -> fileDomain)
              .ifPresent(domain -> entries.add(new Value.Entry(DOMAIN, domain, domain.at())));
          return new Value.Mapping(entries, at);
        });
  }

  /** A flag that cannot be parsed is reported and left out. */
  private static List<Value> devices(String file, Container container, Problems problems) {
    List<Value.Scalar> flags = values(container, "device");
    if (flags.size() > Limits.POOLS) {
      problems.error(
          flags.get(Limits.POOLS).at(), GenericFamily.tooMany(flags.size() + " --device flags"));
    }
    List<Value> devices = new ArrayList<>();
    for (int i = 0; i < Math.min(flags.size(), Limits.POOLS); i++) {
      String name = file + "[" + DEVICE + " " + (i + 1) + "]";
      try {
        List<Value> documents = Syntax.yaml(name, flags.get(i).text());
        if (documents.isEmpty()) {
          problems.error(Location.of(name), "is empty; give it a device with a name and groups");
        } else {
          devices.add(documents.getFirst());
        }
      } catch (SyntaxException e) {
        e.reportTo(problems);
      }
    }
    return devices;
  }

  /** The first {@code domain} in these files. Flags replace a file's devices, but not that. */
  private static Optional<Value.Scalar> domainIn(Stream<Value> files) {
    return files
        .flatMap(top ->
            top instanceof Value.Mapping mapping ? mapping.entries().stream() : Stream.empty())
        .filter(entry -> entry.key().equalsIgnoreCase(DOMAIN) && !entry.value().isNull())
        .flatMap(entry -> entry.value().asScalar().stream())
        .findFirst();
  }

  private static Optional<Value.Scalar> domainOf(Container container) {
    return values(container, DOMAIN).reversed().stream()
        .findFirst()
        .or(() -> Optional.ofNullable(container.variables().get("DOMAIN")));
  }

  private static List<Value.Scalar> values(Container container, String flag) {
    List<Value.Scalar> values = new ArrayList<>();
    for (Iterator<Value.Scalar> rest = container.arguments().iterator(); rest.hasNext(); ) {
      Value.Scalar word = rest.next();
      String[] parts = word.text().split("=", 2);
      if (parts[0].equals("--" + flag) || parts[0].equals("-" + flag)) {
        String value = parts.length == 2 ? parts[1] : "";
        if (parts.length == 1 && rest.hasNext()) {
          value = rest.next().text();
        }
        values.add(new Value.Scalar(Value.Kind.TEXT, value, word.at()));
      }
    }
    return values;
  }
}
