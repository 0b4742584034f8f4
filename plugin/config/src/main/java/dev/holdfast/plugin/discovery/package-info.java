/**
 * Discovers the config's pools at each scan, and keeps a pool's last good version when an edit
 * would empty it by accident.
 */
package dev.holdfast.plugin.discovery;
