package dev.holdfast.watchdog.status;

import dev.holdfast.common.text.Json;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;

/** The status for scripts. Its keys are a public contract, and an unknown value is null. */
public final class StatusJson {
  private StatusJson() {}

  public static String render(StatusPage page) {
    NodeStatus situation = page.situation();
    return Json.pretty(
        Json.object()
            .with("well", page.isWell())
            .with("problems", page.problems())
            .with("warnings", page.warnings())
            .with(
                "role",
                situation
                    .seen()
                    .status()
                    .map(status ->
                        status.getRole().name().replace("ROLE_", "").toLowerCase(Locale.ROOT)))
            .with("apiServerUp", situation.apiTrouble().isEmpty())
            .with("paused", situation.isPaused())
            .with("restartBudgetLeft", situation.budgetLeft())
            .with(
                "resources",
                situation.verdict().findings().stream()
                    .map(finding -> resource(page, finding))
                    .toList())
            .with(
                "configFiles",
                situation.configFiles().stream()
                    .map(file ->
                        Json.object()
                            .with("name", file.getName())
                            .with("errors", file.getErrorsList())
                            .with("servingLastGood", file.getServingLastGood()))
                    .toList())
            .with(
                "repairs",
                page.repairs().stream()
                    .map(repair ->
                        Json.object()
                            .with("time", repair.at().truncatedTo(ChronoUnit.MILLIS))
                            .with("resource", repair.resource())
                            .with("cause", repair.cause())
                            .with("action", repair.action())
                            .with("outcome", repair.outcome())
                            .with("millis", repair.took().map(Duration::toMillis)))
                    .toList())
            .with(
                "holders",
                page.holdings()
                    .map(all ->
                        all.stream()
                            .map(holding ->
                                Json.object()
                                    .with("resource", holding.resource())
                                    .with("pod", holding.pod())
                                    .with("container", holding.container())
                                    .with("ids", holding.ids()))
                            .toList())));
  }

  private static Object resource(StatusPage page, ResourceDiagnosis finding) {
    Json.Builder json = Json.object().with("name", finding.resource());
    finding
        .counts()
        .byView()
        .forEach((view, count) -> json.with(view, count.stream().boxed().findFirst()));
    return json.with("diagnosis", finding.symptom().label())
        .with("message", finding.diagnosis())
        .with("whyEmpty", page.whyEmpty(finding));
  }
}
