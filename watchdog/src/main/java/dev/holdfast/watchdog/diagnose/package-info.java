/**
 * The rules, which turn an observation into findings for the engine. They do no I/O.
 *
 * <p>To add a kind of fault, add a row to Symptom and report it from a rule. The simulation's
 * checks leave out these races with a competing plugin, which no rule can see:
 *
 * <ul>
 *   <li>Up to 1.36, it registers and exits between Holdfast's registration and its first list. The
 *       repair comes when the kubelet drops the resource, five minutes later.
 *   <li>From 1.37 and without the pod-resources socket, it leaves the same number of other IDs. The
 *       next pod fails, which makes the plugin register again.
 *   <li>It is in plugins_registry or exits while the watchdog is down, and its second Register has
 *       failed. The kubelet then goes on sending Allocate to it.
 * </ul>
 */
package dev.holdfast.watchdog.diagnose;
