package cli

import "testing"

func TestCommandTableNamesMatchCommands(t *testing.T) {
	for _, s := range listCommandSections() {
		for _, c := range s.commands {
			if built := c.build(newApp(Process{})).Name(); built != c.name {
				t.Errorf("%s is listed as %s", built, c.name)
			}
		}
	}
}
