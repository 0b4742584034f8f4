package dev.holdfast.plugin.core.model;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;

/** One resource as a scan found it on the host at one moment. It is immutable. */
public record Pool(
    ResourceName name,
    Devices devices,
    Allocator allocator,
    Report report,
    Effects effects,
    PoolOptions options,
    PoolOrigin origin) {
  /**
   * How many devices a pool's config selects among the hardware that is there, usable or not.
   *
   * @param pending those that wait for another pool to release them, or for their driver to settle
   */
  public record Selected(int count, int pending) {}

  /**
   * What the operator and the watchdog are told about the pool.
   *
   * @param adapters the working adapters behind a shared pool
   * @param explanation the reasons for the shortfall, then what was taken, and last what was left
   * @param shortfall in a sentence, why devices are missing; empty if none are known to be
   */
  public record Report(
      Selected selected,
      OptionalInt adapters,
      List<String> explanation,
      String shortfall,
      List<Problem> problems) {
    public static final int MAX_SHORTFALL = 600;

    public Report {
      explanation = List.copyOf(explanation);
      problems = List.copyOf(problems);
    }
  }

  /** Something that the plugin's own code needs to know of a pool. The core only carries it. */
  public interface Attachment {}

  /** The hardware that the pool gives to containers, and the pool's attachments. */
  public record Effects(List<Grant> grants, Set<Attachment> attachments) {
    public Effects {
      grants = List.copyOf(grants);
      attachments = Collections.unmodifiableSet(new LinkedHashSet<>(attachments));
    }
  }

  public static Pool empty(ResourceName name) {
    return of(name, Devices.none(), new Allocator.Fixed(ContainerAllocation.EMPTY), List.of());
  }

  /**
   * A pool whose devices give the device nodes that the allocator's answers name. A device for
   * which the allocator fails is Unhealthy.
   *
   * @throws IOException if the kubelet could not use the list of devices
   */
  public static Pool of(ResourceName name, Devices devices, Allocator allocator)
      throws IOException {
    return AnsweredPool.of(name, devices, allocator);
  }

  /** {@code grants} must name every device node that an answer can have. */
  public static Pool of(
      ResourceName name, Devices devices, Allocator allocator, List<Grant> grants) {
    return new Pool(
        name,
        devices,
        allocator,
        new Report(new Selected(devices.size(), 0), OptionalInt.empty(), List.of(), "", List.of()),
        new Effects(grants, Set.of()),
        PoolOptions.DEFAULT,
        PoolOrigin.NONE);
  }

  public static boolean anyEmpty(List<Pool> pools) {
    return pools.stream().anyMatch(pool -> pool.devices().healthyCount() == 0);
  }

  public Selected selected() {
    return report.selected();
  }

  public OptionalInt adapters() {
    return report.adapters();
  }

  public List<String> explanation() {
    return report.explanation();
  }

  public String shortfall() {
    return report.shortfall();
  }

  public List<Grant> grants() {
    return effects.grants();
  }

  /** Whether every ID is a share of something that several containers may have at once. */
  public boolean isShared() {
    return !grants().isEmpty() && grants().stream().allMatch(grant -> grant.kind().isShared());
  }

  /** Whether a device works, or is on its way to the pool. */
  public boolean hasUsableDevices() {
    return devices.healthyCount() + selected().pending() > 0;
  }

  public <T extends Attachment> List<T> attached(Class<T> type) {
    return effects.attachments().stream().filter(type::isInstance).map(type::cast).toList();
  }

  public boolean offers(String id) {
    return devices.find(id).filter(Device::healthy).isPresent();
  }

  /** Refuses an ID that the pool does not offer, as serving and {@code check} both must. */
  public ContainerAllocation allocate(List<String> ids) throws IOException {
    for (String id : ids) {
      if (!offers(id)) {
        String fault = devices.find(id).isEmpty() ? " has no device " : " has lost its device ";
        throw new IOException(name + fault + Text.quote(id));
      }
    }
    return allocator.answer(ids);
  }

  public Pool withDevices(Devices devices, String shortfall) {
    Report changed =
        new Report(selected(), adapters(), report.explanation(), shortfall, report.problems());
    return new Pool(name, devices, allocator, changed, effects, options, origin);
  }

  /** Takes the excluded devices out of the list, and says why. */
  public Pool without(List<Exclusion> exclusions) {
    Map<String, Exclusion> byId = new HashMap<>();
    Map<Exclusion, List<String>> namesByReason = new LinkedHashMap<>();
    for (Exclusion each : exclusions.stream().filter(one -> !one.ids().isEmpty()).toList()) {
      each.ids().forEach(id -> byId.put(id, each));
      namesByReason
          .computeIfAbsent(
              new Exclusion("", List.of(), each.why(), each.lasting()), _ -> new ArrayList<>())
          .add(each.name());
    }
    if (byId.isEmpty()) {
      return this;
    }
    List<Device> kept = new ArrayList<>();
    int count = selected().count();
    int pending = selected().pending();
    for (Device device : devices.list()) {
      Exclusion exclusion = byId.get(device.id());
      if (exclusion == null) {
        kept.add(device);
      } else if (exclusion.lasting()) {
        count = Math.max(0, count - 1);
      } else if (device.healthy()) {
        pending++;
      }
    }
    List<String> lines = new ArrayList<>();
    List<String> shortfalls = new ArrayList<>();
    namesByReason.forEach((reason, names) -> {
      lines.add(
          (reason.lasting() ? "left " : "withheld ") + Text.some(names, 4) + ": " + reason.why());
      if (!reason.lasting() || kept.isEmpty()) {
        shortfalls.add(lines.getLast());
      }
    });
    lines.addAll(explanation());
    Stream.of(shortfall()).filter(text -> !text.isEmpty()).forEach(shortfalls::add);
    String why = Text.shorten(String.join("; ", shortfalls), Report.MAX_SHORTFALL);
    Report changed =
        new Report(new Selected(count, pending), adapters(), lines, why, report.problems());
    return new Pool(name, new Devices.Listed(kept), allocator, changed, effects, options, origin);
  }

  public Pool withProblems(List<Problem> more) {
    List<Problem> all = Stream.concat(report.problems().stream(), more.stream()).toList();
    Report changed = new Report(selected(), adapters(), explanation(), shortfall(), all);
    return new Pool(name, devices, allocator, changed, effects, options, origin);
  }

  /** This pool with the ports as they are in {@code found}, but for those that it does not have. */
  public Pool withPortsOf(Pool found) {
    Set<String> own = new HashSet<>();
    attached(PortState.class).forEach(port -> own.add(port.address()));
    List<PortState> ports =
        found.attached(PortState.class).stream()
            .filter(port -> own.contains(port.address()))
            .toList();
    Set<Attachment> attachments = new LinkedHashSet<>(effects.attachments());
    attachments.removeIf(PortState.class::isInstance);
    attachments.addAll(ports);
    OptionalInt left = adapters().stream().map(count -> Math.min(count, ports.size())).findFirst();
    Report changed = new Report(selected(), left, explanation(), shortfall(), report.problems());
    return new Pool(
        name, devices, allocator, changed, new Effects(grants(), attachments), options, origin);
  }

  public Pool withAllocator(Allocator allocator) {
    return new Pool(name, devices, allocator, report, effects, options, origin);
  }

  public Pool withOptions(PoolOptions options) {
    return new Pool(name, devices, allocator, report, effects, options, origin);
  }

  public Pool withOrigin(PoolOrigin origin) {
    return new Pool(name, devices, allocator, report, effects, options, origin);
  }
}
