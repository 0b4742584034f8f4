package dev.holdfast.testkit;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.proto.pluginregistration.InfoRequest;
import dev.holdfast.proto.pluginregistration.PluginInfo;
import dev.holdfast.proto.pluginregistration.RegistrationGrpc;
import dev.holdfast.proto.pluginregistration.RegistrationStatus;
import dev.holdfast.proto.pluginregistration.RegistrationStatusResponse;
import io.grpc.stub.StreamObserver;

/** What a socket in plugins_registry answers the kubelet. */
final class RegistryService extends RegistrationGrpc.RegistrationImplBase {
  private final PluginInfo info;

  RegistryService(String type, String name, String version) {
    info =
        PluginInfo.newBuilder().setType(type).setName(name).addSupportedVersions(version).build();
  }

  @Override
  public void getInfo(InfoRequest request, StreamObserver<PluginInfo> call) {
    Calls.reply(call, info);
  }

  @Override
  public void notifyRegistrationStatus(
      RegistrationStatus status, StreamObserver<RegistrationStatusResponse> call) {
    Calls.reply(call, RegistrationStatusResponse.getDefaultInstance());
  }
}
