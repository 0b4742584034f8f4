package dev.holdfast.plugin.model;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;

/** One resource as discovery found it on the host at one moment. It is immutable. */
public record Pool(
    ResourceName name, Devices devices, Allocator allocator, Report report, Effects effects) {
  /**
   * A piece of hardware that a pool hands out, such as "0000:3b:02.0" or "CPU 4".
   *
   * @param deviceId the device that gives it to one container alone; empty if the pool shares it
   */
  public record Claim(String hardware, Optional<String> deviceId) {
    public static Claim exclusive(String hardware, String deviceId) {
      return new Claim(hardware, Optional.of(deviceId));
    }

    public static Claim shared(String hardware) {
      return new Claim(hardware, Optional.empty());
    }
  }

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
    public Report {
      explanation = List.copyOf(explanation);
      problems = List.copyOf(problems);
    }
  }

  /** What discovery asks its caller to record or to do, since it changes nothing itself. */
  public record Effects(
      List<Claim> claims, List<Preparation> preparations, Set<Observation> observations) {
    public Effects {
      claims = List.copyOf(claims);
      preparations = List.copyOf(preparations);
      observations = Set.copyOf(observations);
    }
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

  public List<Claim> claims() {
    return effects.claims();
  }

  /** The hardware that the pool gives out without a claim to it. */
  public List<String> uses() {
    return effects.observations().stream()
        .flatMap(
            each -> each instanceof Observation.Use use ? use.hardware().stream() : Stream.empty())
        .toList();
  }

  /** Whether a device works, or is on its way to the pool. */
  public boolean hasUsableDevices() {
    return devices.healthyCount() + selected().pending() > 0;
  }

  public List<Preparation> preparations() {
    return effects.preparations();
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
    return new Pool(name, devices, allocator, changed, effects);
  }

  public Pool withAllocator(Allocator allocator) {
    return new Pool(name, devices, allocator, report, effects);
  }
}
