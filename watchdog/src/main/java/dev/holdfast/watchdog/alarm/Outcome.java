package dev.holdfast.watchdog.alarm;

import java.util.List;

/**
 * What the engine has decided in one pass.
 *
 * @param unsent the events that the pause keeps in the log
 */
public record Outcome(
    Alarms alarms,
    List<Action> actions,
    List<NodeEvent> events,
    List<NodeEvent> unsent,
    List<Repair> repairs) {}
