package dev.holdfast.plugin.core.deviceplugin;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.DeviceListSize;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.ListAndWatchResponse;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.proto.deviceplugin.NumaNode;
import dev.holdfast.proto.deviceplugin.TopologyInfo;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * A device list as it goes over the wire. It is encoded once, so that a repair only copies bytes.
 */
final class DeviceList {
  /** ListAndWatch, with a reply that is already encoded. */
  static final MethodDescriptor<Empty, DeviceList> METHOD =
      DevicePluginGrpc.getListAndWatchMethod().toBuilder(
              DevicePluginGrpc.getListAndWatchMethod().getRequestMarshaller(),
              new MethodDescriptor.Marshaller<DeviceList>() {
                @Override
                public InputStream stream(DeviceList list) {
                  return new ByteArrayInputStream(list.bytes);
                }

                @Override
                public DeviceList parse(InputStream stream) {
                  throw new UnsupportedOperationException("the plugin only sends lists");
                }
              })
          .build();

  private final Devices devices;
  private final byte[] bytes;
  private final HealthyIds healthyIds;

  DeviceList(Devices devices) {
    this.devices = devices;

    ByteArrayOutputStream buffer =
        new ByteArrayOutputStream((int) DeviceListSize.worstCaseBytes(devices));
    CodedOutputStream out = CodedOutputStream.newInstance(buffer);
    long digest = 0;
    try {
      for (Device device : devices.list()) {
        write(device, out);
        digest += device.healthy() ? IdDigest.of(device.id()) : 0;
      }
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    this.bytes = buffer.toByteArray();
    this.healthyIds = new HealthyIds(devices.healthyCount(), digest);
  }

  Devices devices() {
    return devices;
  }

  HealthyIds healthyIds() {
    return healthyIds;
  }

  /** Field by field: the generated message would slow the start, and take 6 MiB to compile. */
  private static void write(Device device, CodedOutputStream out) throws IOException {
    String health = device.healthy() ? "Healthy" : "Unhealthy";
    Optional<TopologyInfo> topology = topology(device);
    out.writeTag(ListAndWatchResponse.DEVICES_FIELD_NUMBER, WireFormat.WIRETYPE_LENGTH_DELIMITED);
    out.writeUInt32NoTag(
        CodedOutputStream.computeStringSize(ListedDevice.ID_FIELD_NUMBER, device.id())
            + CodedOutputStream.computeStringSize(ListedDevice.HEALTH_FIELD_NUMBER, health)
            + topology
                .map(info ->
                    CodedOutputStream.computeMessageSize(ListedDevice.TOPOLOGY_FIELD_NUMBER, info))
                .orElse(0));
    out.writeString(ListedDevice.ID_FIELD_NUMBER, device.id());
    out.writeString(ListedDevice.HEALTH_FIELD_NUMBER, health);
    if (topology.isPresent()) {
      out.writeMessage(ListedDevice.TOPOLOGY_FIELD_NUMBER, topology.get());
    }
  }

  private static Optional<TopologyInfo> topology(Device device) {
    if (device.numaNode().isEmpty()) {
      return Optional.empty();
    }
    TopologyInfo.Builder topology =
        TopologyInfo.newBuilder()
            .addNodes(NumaNode.newBuilder().setId(device.numaNode().getAsInt()));
    for (int node : device.attributes().moreNumaNodes()) {
      topology.addNodes(NumaNode.newBuilder().setId(node));
    }
    return Optional.of(topology.build());
  }
}
