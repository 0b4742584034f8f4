package dev.holdfast.plugin.config;

import dev.holdfast.common.text.Json;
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
 * generic-device-plugin's {@code --device} flags, which are config too. They come from our own
 * command line, from a file with a container's {@code args}, or from a whole DaemonSet.
 */
public final class DeviceFlags {
  /** The key under which {@link #document} lists the devices. */
  public static final String KEY = "--device";

  /** The key of the files whose list the flags replace. */
  public static final String REPLACED_KEY = "devices";

  private static final String DOMAIN = "domain";

  private final List<Value.Scalar> words;
  private final Optional<Value.Scalar> domainVariable;

  private DeviceFlags(List<Value.Scalar> words, Optional<Value.Scalar> domainVariable) {
    this.words = words;
    this.domainVariable = domainVariable;
  }

  /** Our own flags as a file, so that they are read and reported as one is. */
  public static ConfigText asText(List<String> devices, Optional<String> domain) {
    List<String> words = new ArrayList<>();
    devices.forEach(device -> words.add(KEY + "=" + device));
    domain.ifPresent(name -> words.add("--domain=" + name));
    return new ConfigText("command line", Json.compact(words));
  }

  /** The flags of each container in this object, which may also be a bare list of arguments. */
  public static List<DeviceFlags> in(Value object) {
    if (object instanceof Value.Sequence) {
      return List.of(new DeviceFlags(scalars(Manifests.items(object)), Optional.empty()));
    }
    return Manifests.containers(object).stream().map(DeviceFlags::ofContainer).toList();
  }

  /** The first {@code domain} in these files: flags replace a file's devices, but not that. */
  public static Optional<Value.Scalar> domainIn(Stream<ConfigText> files) {
    return files
        .flatMap(file -> file.documents(new Problems()).stream().limit(1))
        .flatMap(top ->
            top instanceof Value.Mapping mapping ? mapping.entries().stream() : Stream.empty())
        .filter(entry -> entry.key().equalsIgnoreCase(DOMAIN))
        .flatMap(entry -> scalars(List.of(entry.value())).stream())
        .filter(value -> !value.isNull())
        .findFirst();
  }

  public boolean hasDevices() {
    return !values("device").isEmpty();
  }

  /** Warns of a flag that would change the resource names of the files beside it. */
  public void warnOfUnapplied(Problems problems) {
    for (String flag :
        hasDevices() ? List.of("resource-prefix") : List.of("resource-prefix", DOMAIN)) {
      values(flag)
          .forEach(value ->
              problems.warning(
                  value.at(),
                  "--"
                      + flag
                      + " is not taken from a manifest; give it to holdfast-plugin itself"));
    }
  }

  /**
   * The flags in the shape of a config file. One that cannot be parsed is reported and left out.
   */
  public Value document(String file, Optional<Value.Scalar> fileDomain, Problems problems) {
    List<Value.Scalar> flags = values("device");
    List<Value> devices = new ArrayList<>();
    if (flags.size() > Limits.POOLS) {
      problems.error(
          flags.get(Limits.POOLS).at(),
          "found "
              + flags.size()
              + " --device flags, and a node may have "
              + Limits.POOLS
              + " pools; merge or remove some");
    }
    for (int i = 0; i < Math.min(flags.size(), Limits.POOLS); i++) {
      String name = file + "[" + KEY + " " + (i + 1) + "]";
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
    Location at = Location.of(file);
    List<Value.Entry> entries = new ArrayList<>();
    entries.add(new Value.Entry(KEY, new Value.Sequence(devices, at), at));
    values(DOMAIN).reversed().stream()
        .findFirst()
        .or(() -> domainVariable)
        .or(() -> fileDomain)
        .ifPresent(domain -> entries.add(new Value.Entry(DOMAIN, domain, domain.at())));
    return new Value.Mapping(entries, at);
  }

  private List<Value.Scalar> values(String flag) {
    List<Value.Scalar> values = new ArrayList<>();
    for (Iterator<Value.Scalar> rest = words.iterator(); rest.hasNext(); ) {
      Value.Scalar word = rest.next();
      String[] parts = word.text().split("=", 2);
      if (parts[0].equals("--" + flag) || parts[0].equals("-" + flag)) {
        String value = parts.length == 2 ? parts[1] : rest.hasNext() ? rest.next().text() : "";
        values.add(new Value.Scalar(Value.Kind.TEXT, value, word.at()));
      }
    }
    return values;
  }

  private static DeviceFlags ofContainer(Value container) {
    List<Value> words = new ArrayList<>(Manifests.items(container, "command"));
    words.addAll(Manifests.items(container, "args"));
    List<Value> domains =
        Manifests.items(container, "env").stream()
            .filter(variable -> Manifests.text(variable, "name").equals("DOMAIN"))
            .flatMap(variable -> Manifests.at(variable, "value").stream())
            .toList();
    return new DeviceFlags(
        scalars(words),
        scalars(domains).stream().filter(value -> !value.text().isEmpty()).findFirst());
  }

  private static List<Value.Scalar> scalars(List<Value> values) {
    return values.stream()
        .filter(Value.Scalar.class::isInstance)
        .map(Value.Scalar.class::cast)
        .toList();
  }
}
