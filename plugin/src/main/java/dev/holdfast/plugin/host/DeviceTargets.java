package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Grant;
import dev.holdfast.plugin.model.Targets;
import dev.holdfast.plugin.model.Targets.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/**
 * Finds the hardware behind device nodes. The kernel numbers them in the order in which it finds
 * the devices, so after a reboot, a driver reload or a replug the same path can lead elsewhere.
 */
public final class DeviceTargets {
  private static final Pattern PCI_ADDRESS =
      Pattern.compile("[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]");
  private static final Pattern SUBFUNCTION = Pattern.compile("\\w+\\.sf\\.[0-9]+");
  private static final Pattern VFIO_GROUP = Pattern.compile("/dev/vfio/(?:noiommu-)?([0-9]+)");
  private static final int NAMES_PER_READ = 256;

  /** By the start of a node's path, the class under which sysfs lists it. */
  private static final Map<String, String> CLASSES =
      Map.ofEntries(
          Map.entry("/dev/infiniband/uverbs", "infiniband_verbs"),
          Map.entry("/dev/infiniband/umad", "infiniband_mad"),
          Map.entry("/dev/infiniband/issm", "infiniband_mad"),
          Map.entry("/dev/infiniband/ucm", "infiniband_cm"),
          Map.entry("/dev/vfio/devices/", "vfio-dev"),
          Map.entry("/dev/uio", "uio"),
          Map.entry("/dev/vhost-vdpa-", "vhost-vdpa"),
          Map.entry("/dev/dri/", "drm"),
          Map.entry("/dev/accel/", "accel"),
          Map.entry("/dev/tty", "tty"),
          Map.entry("/dev/video", "video4linux"),
          Map.entry("/dev/hidraw", "hidraw"),
          Map.entry("/dev/input/", "input"),
          Map.entry("/dev/snd/", "sound"));

  private static final HostRead<List<String>, Map<String, Target>> TARGETS =
      HostRead.announced(
          names -> "the hardware behind " + Text.some(names, 1), DeviceTargets::read);

  private DeviceTargets() {}

  /** {@code names} are as in a {@link Grant}'s hardware. */
  public static Targets find(HostView host, List<String> names) {
    Map<String, Target> found = new HashMap<>();
    names.stream()
        .filter(name -> !name.startsWith(Grant.CPU_PREFIX))
        .gather(Gatherers.windowFixed(NAMES_PER_READ))
        .forEach(some -> host.read(TARGETS, some).ifPresent(found::putAll));
    for (String name : names) {
      if (name.startsWith(Grant.CPU_PREFIX)) {
        found.put(name, cpu(name, CpuTopology.of(host)));
      }
    }
    if (found.values().stream().anyMatch(target -> target.node().startsWith("/dev/bus/usb/"))) {
      Map<String, Set<String>> usb = new HashMap<>();
      UsbDevice.all(host).forEach(device -> usb.put(device.node(), Set.of(identity(device))));
      found.replaceAll((_, target) ->
          new Target(
              target.node(), usb.getOrDefault(target.node(), target.devices()), target.exists()));
    }
    return new Targets(found);
  }

  private static Target cpu(String name, CpuTopology topology) {
    int cpu = Integer.parseInt(name.substring(Grant.CPU_PREFIX.length()));
    return new Target(
        name,
        topology.siblings(cpu).stream().mapToObj(Integer::toString).collect(Collectors.toSet()),
        topology.online().isEmpty() || topology.online().contains(cpu));
  }

  private static Map<String, Target> read(HostFiles files, List<String> names) throws IOException {
    boolean mounted = HostMounts.missing(files).isEmpty();
    Map<String, Target> found = new HashMap<>();
    for (String name : mounted ? names : List.<String>of()) {
      if (PCI_ADDRESS.matcher(name).matches()) {
        found.put(
            name, new Target(name, Set.of(name), files.exists("/sys/bus/pci/devices/" + name)));
      } else if (name.startsWith("/")) {
        Target target = node(files, name);
        if (!target.equals(Target.unknown(name)) || name.startsWith("/dev/bus/usb/")) {
          found.put(name, target);
        }
      }
    }
    return found;
  }

  private static Target node(HostFiles files, String name) throws IOException {
    Optional<Path> real = HostLinks.follow(files, name);
    String node = real.map(path -> "/" + files.root().relativize(path)).orElse(name);
    Matcher group = VFIO_GROUP.matcher(node);
    if (group.matches()) {
      List<String> members = files.names(IommuGroups.DIRECTORY + "/" + group.group(1) + "/devices");
      return new Target("/dev/vfio/" + group.group(1), Set.copyOf(members), real.isPresent());
    }
    Optional<String> device = Optional.empty();
    for (Map.Entry<String, String> known : CLASSES.entrySet()) {
      if (node.startsWith(known.getKey())) {
        String entry = "/sys/class/" + known.getValue() + node.substring(node.lastIndexOf('/'));
        device = deviceAbove(files, entry);
        device = device.isPresent() ? device : softwareRdmaParent(files, entry);
      }
    }
    if (device.isPresent() && node.startsWith("/dev/vfio/devices/")) {
      node =
          files
              .linkName("/sys/bus/pci/devices/" + device.get() + "/iommu_group")
              .map(number -> "/dev/vfio/" + number)
              .orElse(node);
    }
    return new Target(node, device.map(Set::of).orElse(Set.of()), real.isPresent());
  }

  /** The nearest USB device, subfunction or PCI function that has this entry of sysfs below it. */
  private static Optional<String> deviceAbove(HostFiles files, String entry) throws IOException {
    for (String parent : files.realParents(entry)) {
      if (PCI_ADDRESS.matcher(parent).matches() || SUBFUNCTION.matcher(parent).matches()) {
        return Optional.of(parent);
      }
      Optional<UsbDevice> usb = UsbDevice.read(files, UsbDevice.DIRECTORY + "/" + parent);
      if (usb.isPresent()) {
        return usb.map(DeviceTargets::identity);
      }
    }
    return Optional.empty();
  }

  /** Soft-RoCE has no device of its own. It can take any name, so its interface stands for it. */
  private static Optional<String> softwareRdmaParent(HostFiles files, String entry)
      throws IOException {
    Optional<String> parent =
        files
            .textIfReadable(entry + "/ibdev")
            .flatMap(name -> files.textIfReadable("/sys/class/infiniband/" + name + "/parent"));
    if (parent.isEmpty()) {
      return parent;
    }
    return deviceAbove(files, "/sys/class/net/" + parent.get())
        .or(() -> parent)
        .map(port -> "the software RDMA device on " + port);
  }

  /** Without the port and the number, so that it is the same wherever it is plugged in again. */
  private static String identity(UsbDevice device) {
    return ("the USB device " + device.ids() + " " + device.serial()).strip();
  }
}
