package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.generic.DeviceSet.Access;
import dev.holdfast.plugin.host.UsbNodes;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.Limits;
import dev.holdfast.plugin.syntax.Value;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads one entry of {@code groups}. The result is usable only if it reported no error. */
record GroupReader(Scalars scalars) {
  private static final Pattern CONTAINER_PATH =
      Pattern.compile("/[^\\p{Cntrl}]{0,254}[^/\\p{Cntrl}]");

  Optional<Group> read(Fields group) {
    Optional<Field> countField = group.get("count");
    int count = Scalars.atLeastOne(countField);
    if (count > Limits.LISTED_DEVICES) {
      Field field = countField.orElseThrow();
      field.error(
          "found "
              + field.value().describe()
              + ", more than a node may have; use at most "
              + Limits.LISTED_DEVICES);
    }
    Optional<Field> pathsField = group.get("paths");
    List<PathGroup.Entry> paths = objects(pathsField, this::path);
    Optional<Field> usbField = group.get("usb");
    List<UsbGroup.Entry> usb = objects(usbField, entry -> Optional.of(usb(entry)));
    group.warnOfUnknownKeys(GenericFamily.LEVELS);
    if (!paths.isEmpty() && !usb.isEmpty()) {
      group.self().error("has both paths and usb; give each a group of its own");
    } else if (paths.isEmpty() && usb.isEmpty()) {
      if (Stream.concat(pathsField.stream(), usbField.stream()).noneMatch(Field::hasErrors)) {
        group.self().warning("offers nothing; add paths or usb");
      }
      return Optional.empty();
    }
    return Optional.of(usb.isEmpty() ? new PathGroup(paths, count) : new UsbGroup(usb, count));
  }

  private static <T> List<T> objects(Optional<Field> list, Function<Fields, Optional<T>> reader) {
    return list.map(Field::items).orElse(List.of()).stream()
        .flatMap(item -> item.object().flatMap(reader).stream())
        .toList();
  }

  private Optional<PathGroup.Entry> path(Fields entry) {
    Optional<Glob> glob = entry.require("path", "add one, such as /dev/fuse").flatMap(this::glob);
    Optional<Field> mountField = entry.get("mountPath");
    String mountPath = mountField.flatMap(scalars::text).orElse("").strip();
    if (!mountPath.isEmpty() && !mountPath.startsWith("/")) {
      mountField
          .orElseThrow()
          .warning("found " + Text.quote(mountPath) + "; write an absolute path");
    } else if (!mountPath.isEmpty()
        && !mountPath.endsWith("/")
        && glob.filter(Glob::hasWildcard).isPresent()) {
      mountField
          .orElseThrow()
          .warning(
              "all matches share the one container path "
                  + Text.quote(mountPath)
                  + "; end it with / to keep their names. Either way, a node created later cannot"
                  + " enter a running container");
    }
    Access access = access(entry);
    int limit = Scalars.atLeastOne(entry.get("limit"));
    boolean optional = entry.flag("optional");
    entry.warnOfUnknownKeys(GenericFamily.LEVELS);
    return glob.map(valid -> new PathGroup.Entry(valid, mountPath, access, limit, optional));
  }

  private Optional<Glob> glob(Field field) {
    Optional<String> written = scalars.text(field).map(String::strip);
    try {
      Optional<Glob> glob = written.map(Glob::parse);
      if (glob.isPresent() && Stream.of("**", "{", "[!").anyMatch(glob.get().pattern()::contains)) {
        field.warning(
            "in "
                + glob.get().quoted()
                + ", **, {a,b} and [!a] do not mean what they mean to a shell; use *, several"
                + " groups, or [^a]");
      }
      return glob;
    } catch (IllegalArgumentException e) {
      field.error("found " + Text.quote(written.orElseThrow()) + ": " + e.getMessage());
      return Optional.empty();
    }
  }

  private Access access(Fields entry) {
    Optional<Field> typeField = entry.get("type");
    Optional<Field> permissionsField = entry.get("permissions");
    String type = typeField.flatMap(scalars::text).orElse("");
    String permissions = permissionsField.flatMap(scalars::text).orElse("");
    boolean readOnly = entry.flag("readOnly");
    if (type.equals("Mount")) {
      permissionsField.ifPresent(field -> field.warning("has no effect on a Mount; use readOnly"));
      return new Access.Mount(readOnly);
    }
    if (!type.isEmpty() && !type.equals("Device")) {
      typeField
          .orElseThrow()
          .error("found " + Text.quote(type) + "; write Device or Mount, with the capital");
    } else if (readOnly) {
      entry.self().warning("readOnly has no effect on a Device; write permissions: r");
    }
    if (!permissions.matches("[rwm]*")) {
      permissionsField
          .orElseThrow()
          .warning(
              "the container runtime may refuse "
                  + Text.quote(permissions)
                  + "; use the letters r, w and m");
    }
    return new Access.Node(permissions.isEmpty() ? "mrw" : permissions);
  }

  private UsbGroup.Entry usb(Fields entry) {
    UsbGroup.Entry usb =
        new UsbGroup.Entry(
            usbId(entry, "vendor"),
            usbId(entry, "product"),
            entry.get("serial").map(scalars::serial).orElse(List.of()),
            entry.get("nodes").map(GroupReader::usbNodes).orElse(Map.of()));
    // An unknown key is an error here, because a misspelt serial would hand out every device of the
    // model.
    entry.rejectUnknownKeys(GenericFamily.LEVELS);
    return usb;
  }

  private static Map<UsbNodes.Kind, String> usbNodes(Field field) {
    Map<UsbNodes.Kind, String> paths = new EnumMap<>(UsbNodes.Kind.class);
    if (!(field.value() instanceof Value.Mapping)) {
      field.error(
          "found "
              + field.value().describe()
              + "; write a container path for each kind, as in {tty: /dev/radio}");
      return paths;
    }
    field
        .entries()
        .forEach((key, value) -> {
          Optional<UsbNodes.Kind> kind =
              Stream.of(UsbNodes.Kind.values())
                  .filter(known -> known.key().equalsIgnoreCase(key))
                  .findFirst();
          Optional<String> path =
              value
                  .value()
                  .asScalar()
                  .map(scalar -> scalar.text().strip())
                  .filter(CONTAINER_PATH.asMatchPredicate());
          if (kind.isEmpty()) {
            value.error("is not a kind of node; write tty, video or hidraw");
          } else if (path.isEmpty()) {
            value.error(
                "found "
                    + value.value().describe()
                    + "; write the node's absolute path in the container, as in /dev/radio");
          } else {
            paths.put(kind.get(), path.get());
          }
        });
    return paths;
  }

  private List<Integer> usbId(Fields entry, String key) {
    Optional<Field> field = entry.get(key);
    if (field.isEmpty()) {
      entry
          .self()
          .warning(key + " is missing, which means 0000 and not any; add it as lsusb shows it");
    }
    return field.map(scalars::usbId).orElse(List.of(0));
  }
}
