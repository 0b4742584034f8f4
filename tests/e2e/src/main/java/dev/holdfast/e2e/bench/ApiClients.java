package dev.holdfast.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.kube.EventSender;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.kube.NodeCondition;
import dev.holdfast.watchdog.kube.NodeWatch;
import dev.holdfast.watchdog.kube.WriteDelay;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.event.Level;

/**
 * Many watchdogs' API clients in one process: {@code ACCOUNT_DIRECTORY COUNT}. Each line on
 * standard input is a fault on every node at once, and its end stops them.
 */
public final class ApiClients {
  private ApiClients() {}

  public static void main(String[] arguments) throws IOException {
    KubeApi.disableTypedModels();
    new LogSettings(Level.ERROR, LogSettings.Format.TEXT).install();
    WriteDelay delay = WriteDelay.upTo(WriteDelay.USUAL_SPREAD);
    List<NodeCondition> conditions = new ArrayList<>();
    List<EventSender> senders = new ArrayList<>();
    for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
      KubeApi api =
          new KubeApi(
              new KubeApi.Address("https://127.0.0.1", Path.of(arguments[0])),
              KubeApi.Timeouts.DEFAULT);
      NodeWatch node = new NodeWatch(api, "n" + i, () -> {});
      node.start();
      conditions.add(
          new NodeCondition(api, "n" + i, "holdfast", node::view, delay, InstantSource.system()));
      conditions.getLast().start();
      senders.add(new EventSender(api, "n" + i, delay, Storage.NONE, new MonotonicClock()));
      senders.getLast().start();
    }
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      if (command.equals("condition")) {
        conditions.forEach(
            condition -> condition.set(Optional.of(new NodeEvent(Reason.RESOURCE_LOST, "rdma/a"))));
      } else {
        for (Reason reason :
            List.of(Reason.RESOURCE_LOST, Reason.REREGISTERED, Reason.RESOURCE_RESTORED)) {
          senders.forEach(sender -> sender.add(new NodeEvent(reason, "rdma/a")));
        }
      }
    }
    Runtime.getRuntime().halt(0);
  }
}
