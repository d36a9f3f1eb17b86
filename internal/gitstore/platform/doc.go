// Package platform holds the file and process operations that differ between operating systems.
package platform
