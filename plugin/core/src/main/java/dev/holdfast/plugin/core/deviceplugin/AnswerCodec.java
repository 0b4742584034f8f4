package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.proto.deviceplugin.CdiDevice;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.DeviceSpec;
import dev.holdfast.proto.deviceplugin.MountSpec;
import java.io.IOException;
import java.util.Base64;

/** Converts an answer to Allocate to and from the kubelet's message. */
public final class AnswerCodec {
  private AnswerCodec() {}

  /** As the kubelet's checkpoint has it. */
  public static String toBase64(ContainerAllocation answer) {
    return Base64.getEncoder().encodeToString(encode(answer).toByteArray());
  }

  public static ContainerAllocation of(Checkpoint.Entry entry) throws IOException {
    return fromBase64(entry.answer(), "the checkpoint's answer for " + entry.resource());
  }

  /** {@code what} names the answer in a failure. */
  public static ContainerAllocation fromBase64(String text, String what) throws IOException {
    try {
      ContainerAllocateResponse answer =
          ContainerAllocateResponse.parseFrom(Base64.getDecoder().decode(text));
      return ContainerAllocation.EMPTY
          .withEnvs(answer.getEnvsMap())
          .withDevices(
              answer.getDevicesList().stream()
                  .map(node ->
                      new ContainerAllocation.DeviceNode(
                          node.getHostPath(), node.getContainerPath(), node.getPermissions()))
                  .toList())
          .withMounts(
              answer.getMountsList().stream()
                  .map(mount ->
                      new ContainerAllocation.Mount(
                          mount.getHostPath(), mount.getContainerPath(), mount.getReadOnly()))
                  .toList())
          .withCdi(
              answer.getAnnotationsMap(),
              answer.getCdiDevicesList().stream().map(CdiDevice::getName).toList());
    } catch (IllegalArgumentException e) {
      throw new IOException(what + " is not Base64");
    }
  }

  static ContainerAllocateResponse encode(ContainerAllocation answer) {
    ContainerAllocateResponse.Builder out =
        ContainerAllocateResponse.newBuilder()
            .putAllEnvs(answer.envs())
            .putAllAnnotations(answer.annotations());
    for (ContainerAllocation.DeviceNode node : answer.devices()) {
      out.addDevices(
          DeviceSpec.newBuilder()
              .setHostPath(node.hostPath())
              .setContainerPath(node.containerPath())
              .setPermissions(node.permissions()));
    }
    for (ContainerAllocation.Mount mount : answer.mounts()) {
      out.addMounts(
          MountSpec.newBuilder()
              .setHostPath(mount.hostPath())
              .setContainerPath(mount.containerPath())
              .setReadOnly(mount.readOnly()));
    }
    answer.cdiDevices().forEach(name -> out.addCdiDevices(CdiDevice.newBuilder().setName(name)));
    return out.build();
  }
}
