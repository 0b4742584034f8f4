package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Targets;
import dev.holdfast.plugin.core.model.Targets.Target;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/**
 * Finds the hardware behind device nodes. The kernel numbers them in the order in which it finds
 * the devices, so after a reboot, a driver reload or a replug the same path can lead elsewhere.
 */
public final class DeviceTargets {
  private static final Pattern PCI_ADDRESS =
      Pattern.compile("[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]");
  private static final Pattern SUBFUNCTION = Pattern.compile("\\w+\\.sf\\.[0-9]+");
  private static final Pattern USB_PORT = Pattern.compile("[0-9]+-[0-9]+(\\.[0-9]+)*");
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

  /** Without the host's /sys and /dev, everything would seem to be gone. */
  private static final HostRead<String, Boolean> MOUNTED =
      HostRead.announced(
          _ -> "the host's mounts", (files, _) -> HostMounts.missing(files).isEmpty());

  /** The container's own /proc has the host's value. */
  private static final HostRead<String, String> BOOT_ID =
      HostRead.constant(
          _ -> "the kernel's boot ID",
          (_, _) ->
              new HostFiles(Path.of("/"))
                  .textIfReadable("/proc/sys/kernel/random/boot_id")
                  .orElse(""));

  private DeviceTargets() {}

  /** {@code names} are as in a {@link Grant}'s hardware. */
  public static Targets find(HostView host, List<String> names) {
    Map<String, Target> found = new HashMap<>();
    names.stream()
        .filter(name -> !name.startsWith(Grant.CPU_PREFIX))
        .gather(Gatherers.windowFixed(NAMES_PER_READ))
        .filter(_ -> host.read(MOUNTED).orElse(false))
        .forEach(some -> host.read(TARGETS, some).ifPresent(found::putAll));
    for (String name : names) {
      if (name.startsWith(Grant.CPU_PREFIX)) {
        found.put(name, cpu(name, CpuTopology.of(host)));
      }
    }
    return new Targets(found, found.isEmpty() ? "" : host.read(BOOT_ID).orElse(""));
  }

  private static Target cpu(String name, CpuTopology topology) {
    int cpu = Integer.parseInt(name.substring(Grant.CPU_PREFIX.length()));
    return new Target(
        name,
        topology.siblings(cpu).stream().mapToObj(Integer::toString).collect(Collectors.toSet()),
        topology.online().isEmpty() || topology.online().contains(cpu));
  }

  private static Map<String, Target> read(HostFiles files, List<String> names) throws IOException {

    Map<String, Target> found = new HashMap<>();
    List<UsbDevice> usb = new ArrayList<>();
    for (String name : names) {
      if (PCI_ADDRESS.matcher(name).matches()) {
        found.put(
            name, new Target(name, Set.of(name), files.exists("/sys/bus/pci/devices/" + name)));
      } else if (name.startsWith("/")) {
        Target target = node(files, name, usb);
        if (!target.equals(Target.unknown(name))) {
          found.put(name, target);
        }
      }
    }
    return found;
  }

  /** {@code usb} has the host's USB devices once one has been needed. */
  private static Target node(HostFiles files, String name, List<UsbDevice> usb) throws IOException {
    Optional<Path> real = HostLinks.follow(files, name);
    boolean exists = real.isPresent();
    String node = real.map(path -> "/" + files.root().relativize(path)).orElse(name);
    if (exists && node.startsWith("/dev/") && Files.isDirectory(real.get())) {
      return new Target(nodesIn(files, real.get()), Set.of(), Optional.empty(), true);
    }
    Matcher group = VFIO_GROUP.matcher(node);
    if (group.matches()) {
      List<String> members = files.names(IommuGroups.DIRECTORY + "/" + group.group(1) + "/devices");
      return new Target("/dev/vfio/" + group.group(1), Set.copyOf(members), exists);
    }
    Optional<String> entry =
        CLASSES.entrySet().stream()
            .filter(known -> node.startsWith(known.getKey()))
            .map(known -> "/sys/class/" + known.getValue() + node.substring(node.lastIndexOf('/')))
            .findFirst();
    List<String> parents = entry.isPresent() ? files.realParents(entry.get()) : List.of();
    if (node.startsWith("/dev/bus/usb/")
        || parents.stream().anyMatch(USB_PORT.asMatchPredicate())) {
      String port = parents.stream().filter(USB_PORT.asMatchPredicate()).findFirst().orElse("");
      return usbNode(files, node, port, exists, usb);
    }
    Optional<String> function = function(parents);
    if (function.isPresent() && node.startsWith("/dev/vfio/devices/")) {
      Optional<String> number =
          files.linkName("/sys/bus/pci/devices/" + function.get() + "/iommu_group");
      return new Target(
          number.map(own -> "/dev/vfio/" + own).orElse(node), Set.of(function.get()), exists);
    }
    Optional<String> device =
        function.isEmpty() && entry.isPresent() ? softwareRdmaParent(files, entry.get()) : function;
    return new Target(node, device.map(Set::of).orElse(Set.of()), exists);
  }

  /** A container runtime gives every node below a directory that is named as a device. */
  private static List<String> nodesIn(HostFiles files, Path directory) throws IOException {
    try (Stream<Path> found =
        Files.find(directory, 2, (_, file) -> !file.isDirectory() && !file.isSymbolicLink())) {
      return found.map(path -> "/" + files.root().relativize(path)).sorted().toList();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static Optional<String> function(List<String> parents) {
    return parents.stream()
        .filter(PCI_ADDRESS.asMatchPredicate().or(SUBFUNCTION.asMatchPredicate()))
        .findFirst();
  }

  /**
   * A USB device is known by its IDs and serial wherever it is plugged in. If the host has another
   * just like it, only the port tells them apart.
   */
  private static Target usbNode(
      HostFiles files, String node, String port, boolean exists, List<UsbDevice> all)
      throws IOException {
    for (String name : all.isEmpty() ? files.names(UsbDevice.DIRECTORY) : List.<String>of()) {
      UsbDevice.read(files, UsbDevice.DIRECTORY + "/" + name).ifPresent(all::add);
    }
    for (UsbDevice device : all) {
      String ownPort = device.directory().substring(UsbDevice.DIRECTORY.length() + 1);
      if (ownPort.equals(port) || device.node().equals(node)) {
        String inPort = identity(device) + " in port " + ownPort;
        boolean unique =
            all.stream().filter(other -> identity(other).equals(identity(device))).count() == 1;
        return new Target(
            List.of(node),
            unique ? Set.of(inPort, identity(device)) : Set.of(inPort),
            Optional.of(device.node()).filter(whole -> !whole.equals(node)),
            exists);
      }
    }
    return new Target(node, Set.of(), exists);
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
    return function(files.realParents("/sys/class/net/" + parent.get()))
        .or(() -> parent)
        .map(port -> "the software RDMA device on " + port);
  }

  private static String identity(UsbDevice device) {
    return ("the USB device " + device.ids() + " " + device.serial()).strip();
  }
}
