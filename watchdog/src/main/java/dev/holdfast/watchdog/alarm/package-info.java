/**
 * The engine, which turns the rules' findings into alarms, events and repairs, and its table,
 * {@link dev.holdfast.watchdog.alarm.Symptom}. It alone knows of graces, the pause and the order of
 * repairs.
 */
package dev.holdfast.watchdog.alarm;
