package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.NodeFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Answers Allocate as the replaced plugin does. */
final class SriovAllocator implements Allocator {
  private final SriovPool pool;
  private final List<Member> members;
  private final HostFiles files;
  private final Optional<CdiPlan> cdi;

  SriovAllocator(SriovPool pool, List<Member> members, HostFiles files, Optional<CdiPlan> cdi) {
    this.pool = pool;
    this.members = List.copyOf(members);
    this.files = files;
    this.cdi = cdi;
  }

  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    Map<String, DeviceAccess> grants = new LinkedHashMap<>();
    Map<String, Object> info = new HashMap<>();
    List<NodeFile> written = new ArrayList<>();
    for (String id : ids) {
      Member member = current(id);
      DeviceAccess grant = DeviceAccess.of(files, member);
      grants.put(id, grant);
      info.put(id, sections(member.device(), grant));
      if (pool.settings().type() == DeviceType.NET) {
        DeviceInfo.file(pool.options().deviceInfoDir(), pool.name(), id, grant)
            .ifPresent(written::add);
      }
    }
    ContainerAllocation answer =
        cdi.isPresent()
            ? cdi.get().answer(grants)
            : ContainerAllocation.EMPTY.withDevices(
                grants.values().stream().flatMap(grant -> grant.nodes().stream()).toList());
    written.addAll(answer.files());
    String variable =
        ("PCIDEVICE_" + pool.name().domain() + "_" + pool.name().name())
            .replace('.', '_')
            .toUpperCase(Locale.ROOT);
    return answer
        .withEnvs(Map.of(variable, String.join(",", ids), variable + "_INFO", GoJson.write(info)))
        .withFiles(written);
  }

  /** A device that was rebound since the scan is not what the pod asked for. */
  private Member current(String id) throws IOException {
    Member member =
        members.stream()
            .filter(candidate -> candidate.device().id().equals(id))
            .findFirst()
            .orElseThrow(() -> new IOException(pool.name() + " has no device " + Text.quote(id)));
    Candidate device = member.device();
    if (!files.exists(device.path())
        || !files.linkName(device.pci().path() + "/driver").orElse("").equals(device.driver())) {
      throw new IOException(id + " has just been removed, or unbound from " + device.driver());
    }
    return member;
  }

  private Map<String, Map<String, String>> sections(Candidate device, DeviceAccess grant) {
    Map<String, Map<String, String>> sections = new HashMap<>(grant.sections());
    sections.put("generic", Map.of("deviceID", device.id()));
    pool.settings()
        .additionalInfo()
        .ifPresent(info -> sections.put("extra", info.of(device.pci().address())));
    return sections;
  }
}
