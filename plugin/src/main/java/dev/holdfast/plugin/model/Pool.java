package dev.holdfast.plugin.model;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One resource as found on the host at one moment.
 *
 * @param explanation why each candidate was taken or left
 * @param shortfall in a sentence, why devices are missing; empty if none are known to be
 * @param adapters the working adapters behind a shared pool
 */
public record Pool(
    ResourceName name,
    Devices devices,
    Selected selected,
    Allocator allocator,
    List<String> explanation,
    String shortfall,
    List<Problem> problems,
    List<Claim> claims,
    OptionalInt adapters,
    List<Preparation> preparations) {
  public Pool {
    explanation = List.copyOf(explanation);
    problems = List.copyOf(problems);
    claims = List.copyOf(claims);
    preparations = List.copyOf(preparations);
  }

  public boolean offers(String id) {
    return devices.find(id).filter(Device::healthy).isPresent();
  }

  /** Refuses an ID that the pool does not offer, as serving and {@code check} both must. */
  public ContainerAllocation allocate(List<String> ids) throws IOException {
    for (String id : ids) {
      Optional<Device> device = devices.find(id);
      if (device.isEmpty() || !device.get().healthy()) {
        throw new IOException(
            name
                + (device.isEmpty() ? " has no device " : " has lost its device ")
                + Text.quote(id));
      }
    }
    return allocator.answer(ids);
  }

  public Pool withDevices(Devices devices, String shortfall) {
    return new Pool(
        name,
        devices,
        selected,
        allocator,
        explanation,
        shortfall,
        problems,
        claims,
        adapters,
        preparations);
  }

  public Pool withProblems(List<Problem> problems) {
    return new Pool(
        name,
        devices,
        selected,
        allocator,
        explanation,
        shortfall,
        problems,
        claims,
        adapters,
        preparations);
  }

  public Pool withAllocator(Allocator allocator) {
    return new Pool(
        name,
        devices,
        selected,
        allocator,
        explanation,
        shortfall,
        problems,
        claims,
        adapters,
        preparations);
  }
}
