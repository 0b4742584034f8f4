package dev.holdfast.plugin.core.control;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.Registrar;
import dev.holdfast.plugin.core.inventory.InventoryLoop;
import dev.holdfast.proto.control.ConfirmLossRequest;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.ExitRequest;
import dev.holdfast.proto.control.Explanations;
import dev.holdfast.proto.control.NodeLabels;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Pulse;
import dev.holdfast.proto.control.ReregisterReply;
import dev.holdfast.proto.control.ReregisterRequest;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the watchdog's calls. gRPC runs its handlers on the event loop. */
public record ControlService(
    StatusReport report,
    Heartbeats heartbeats,
    Allocations allocations,
    InventoryLoop inventory,
    BooleanSupplier directoryDeleted,
    Runnable requestExit)
    implements ControlGrpc.AsyncService {
  private static final Logger LOG = LoggerFactory.getLogger(ControlService.class);
  private static final Nothing NOTHING = Nothing.getDefaultInstance();

  @Override
  public void getStatus(Nothing request, StreamObserver<PluginStatus> call) {
    PluginStatus.Builder status = report.status();
    // The reply comes from one of Allocate's workers, which may also read the disk.
    allocations.probe(() ->
        Calls.reply(call, status.setDirectoryDeleted(directoryDeleted.getAsBoolean()).build()));
  }

  @Override
  public void watch(Nothing request, StreamObserver<Pulse> call) {
    heartbeats.add((ServerCallStreamObserver<Pulse>) call);
  }

  @Override
  public void wake(Nothing request, StreamObserver<Nothing> call) {
    report
        .handover()
        .pollThen(() -> {
          report.resources().wake();
          Calls.reply(call, NOTHING);
        });
  }

  @Override
  public void reregister(ReregisterRequest request, StreamObserver<ReregisterReply> call) {
    // A successor may have come since the watchdog read the status.
    report
        .handover()
        .pollThen(() -> {
          Optional<Registrar> registrar = report.resources().registrar(request.getResource());
          if (request.getPrecaution()) {
            registrar.ifPresent(Registrar::registerAgain);
          }
          boolean accepted =
              request.getInstance().equals(report.instance())
                  && registrar.isPresent()
                  && registrar.get().reregister(request.getRegistration());
          Calls.reply(call, ReregisterReply.newBuilder().setAccepted(accepted).build());
        });
  }

  @Override
  public void exit(ExitRequest request, StreamObserver<Nothing> call) {
    Calls.reply(call, NOTHING);
    if (request.getInstance().equals(report.instance())) {
      LOG.warn("Exiting at the watchdog's request: {}", request.getReason());
      requestExit.run();
    }
  }

  @Override
  public void setNodeLabels(NodeLabels request, StreamObserver<Nothing> call) {
    inventory.configure(config -> config.setLabels(request.getLabelsMap()));
    Calls.reply(call, NOTHING);
  }

  @Override
  public void confirmLoss(ConfirmLossRequest request, StreamObserver<Nothing> call) {
    inventory.configure(config -> config.confirmLoss(request.getResource()));
    Calls.reply(call, NOTHING);
  }

  @Override
  public void explain(Nothing request, StreamObserver<Explanations> call) {
    Calls.reply(call, report.explanations());
  }
}
