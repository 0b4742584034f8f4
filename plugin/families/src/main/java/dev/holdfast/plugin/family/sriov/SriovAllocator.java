package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.family.sriov.Selector.Member;
import dev.holdfast.plugin.host.HostFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Answers Allocate as the replaced plugin does. */
record SriovAllocator(SriovPool pool, List<Member> members, HostFiles files, Optional<CdiPlan> cdi)
    implements Allocator.PerDevice {
  private static final int MAX_FILE_NAME = 255;
  private static final String VARIABLE_PREFIX = "PCIDEVICE_";
  private static final String INFO_SUFFIX = "_INFO";
  private static final String EXTRA = "extra";

  SriovAllocator {
    members = List.copyOf(members);
  }

  /** The name of the device-info file, from which Multus learns about an allocated device. */
  static String deviceInfoName(ResourceName resource, String id) {
    return resource.domain() + "-" + resource.name() + "-" + id + "-device.json";
  }

  /** Multus looks under no other name, so there is no file if this one is too long. */
  static boolean hasDeviceInfo(ResourceName resource, String id) {
    return deviceInfoName(resource, id).length() <= MAX_FILE_NAME;
  }

  /** With CDI the answer has no device nodes, and only the _INFO variable tells which they were. */
  static List<Grant> grantsIn(Map<String, String> envs) {
    List<Grant> grants = new ArrayList<>();
    envs.forEach((variable, value) -> {
      if (variable.startsWith(VARIABLE_PREFIX) && variable.endsWith(INFO_SUFFIX)) {
        info(value).fields().forEach((id, sections) -> grants.add(grantIn(id, sections)));
      }
    });
    return grants;
  }

  private static JsonValue info(String value) {
    try {
      return Json.parse(value);
    } catch (IOException e) {
      // A resource whose own name ends in "_info" has its list of IDs there.
      return JsonValue.ABSENT;
    }
  }

  private static Grant grantIn(String id, JsonValue sections) {
    Stream<String> nodes =
        sections.fields().entrySet().stream()
            .filter(section -> !section.getKey().equals(EXTRA))
            .flatMap(section -> section.getValue().textFields().values().stream())
            .filter(value -> value.startsWith("/dev/"));
    return new Grant(
        id, Grant.Kind.FUNCTION, List.of(id), Stream.concat(Stream.of(id), nodes).toList());
  }

  /** The CDI spec is one file for all devices, so it is no part of any one's answer. */
  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    Map<String, DeviceAccess> accessById = new HashMap<>();
    List<AnswerPart> parts = new ArrayList<>();
    for (String id : ids) {
      Member member = unchangedMember(id);
      DeviceAccess access = DeviceAccess.of(files, member);
      accessById.put(id, access);
      parts.add(part(member.device(), access));
    }
    ContainerAllocation answer = AnswerPart.join(parts);
    return cdi.flatMap(plan -> plan.changedSpec(accessById))
        .map(spec ->
            answer.withFiles(Stream.concat(answer.files().stream(), Stream.of(spec)).toList()))
        .orElse(answer);
  }

  @Override
  public AnswerPart part(String id) throws IOException {
    Member member = unchangedMember(id);
    return part(member.device(), DeviceAccess.of(files, member));
  }

  private AnswerPart part(Candidate device, DeviceAccess access) throws IOException {
    String id = device.id();
    String variable =
        (VARIABLE_PREFIX + pool.name().domain() + "_" + pool.name().name())
            .replace('.', '_')
            .toUpperCase(Locale.ROOT);
    String info = GoJson.write(Map.of(id, sections(device, access)));
    boolean forMultus = pool.settings().type() == DeviceType.NET && hasDeviceInfo(pool.name(), id);
    return new AnswerPart(
        cdi.map(plan -> plan.answer(id, access))
            .orElseGet(() -> ContainerAllocation.EMPTY.withDevices(access.nodes()))
            .withEnvs(Map.of(variable, id, variable + INFO_SUFFIX, info))
            .withFiles(forMultus ? List.of(deviceInfo(id, access)) : List.of()),
        Map.of(variable + INFO_SUFFIX, AnswerPart.Rule.JSON_OBJECT));
  }

  /** A device that was rebound since the scan is not what the pod asked for. */
  private Member unchangedMember(String id) throws IOException {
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

  private Map<String, Map<String, String>> sections(Candidate device, DeviceAccess access) {
    Map<String, Map<String, String>> sections = new HashMap<>(access.sections());
    sections.put("generic", Map.of("deviceID", device.id()));
    pool.settings()
        .additionalInfo()
        .ifPresent(byAddress -> {
          Map<String, String> extra =
              new HashMap<>(byAddress.getOrDefault(SriovPool.ALL_DEVICES, Map.of()));
          extra.putAll(byAddress.getOrDefault(device.pci().address(), Map.of()));
          sections.put(EXTRA, extra);
        });
    return sections;
  }

  private NodeFile deviceInfo(String id, DeviceAccess access) {
    String type = access.vdpa().isPresent() ? "vdpa" : "pci";
    Json.Builder details = Json.object();
    if (access.vdpa().isPresent()) {
      Vdpa vdpa = access.vdpa().get();
      details.with("parent-device", vdpa.name()).with("driver", vdpa.type());
      vdpa.node().ifPresent(node -> details.with("path", node));
    }
    details.with("pci-address", id);
    if (!access.rdmaDevices().isEmpty()) {
      details.with("rdma-device", String.join(",", access.rdmaDevices()));
    }
    Object content = Json.object().with("type", type).with("version", "1.1.0").with(type, details);
    Path file = pool.options().deviceInfoDir().resolve(deviceInfoName(pool.name(), id));
    return new NodeFile(file, Json.compact(content), "r--r--r--");
  }
}
