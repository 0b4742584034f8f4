package dev.holdfast.plugin.family.generic;

import dev.holdfast.plugin.family.FlagReader;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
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
    List<Container> selected = new ArrayList<>();
    for (Container container : containers) {
      warnOfIgnored(container, "resource-prefix", problems);
      if (values(container, "device").isEmpty()) {
        warnOfIgnored(container, DOMAIN, problems);
      } else {
        selected.add(container);
      }
    }
    return selected;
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
          values(container, DOMAIN).reversed().stream()
              .findFirst()
              .or(() -> Optional.ofNullable(container.variables().get("DOMAIN")))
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

  /** For a flag with which the replaced plugins would give the resources other names. */
  private static void warnOfIgnored(Container container, String flag, Problems problems) {
    for (Value value : values(container, flag)) {
      problems.warning(
          value.at(),
          "--" + flag + " is not taken from a manifest; give it to holdfast-plugin itself");
    }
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
