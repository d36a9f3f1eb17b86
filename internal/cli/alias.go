package cli

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
)

// expandCommandAliases applies the command lines of the alias table to args.
func expandCommandAliases(args []string) ([]string, error) {
	start := countLeadingGlobalFlags(args)
	words := args[start:]
	for _, a := range aliases {
		if a.commands != "" || len(words) == 0 || !strings.Contains(a.from, words[0]) {
			continue
		}
		values, rest, ok := matchCommandLine(strings.Fields(a.from), words)
		if !ok {
			continue
		}
		if text, isError := strings.CutPrefix(a.to, "!"); isError {
			return nil, failure.Usage.New("%s", fillValues(text, sanitize.Quote, values...))
		}
		words = nil
		for word := range strings.FieldsSeq(a.to) {
			words = append(words, fillValues(word, strings.Clone, values...))
		}
		words = append(words, rest...)
	}
	return slices.Concat(args[:start], words), nil
}

// countLeadingGlobalFlags returns the index of the command's name in args.
func countLeadingGlobalFlags(args []string) int {
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") {
		return 0
	}
	root := &cobra.Command{}
	newApp(Process{}).declareFlags(root)
	flags := root.PersistentFlags()
	flags.SetInterspersed(false)
	flags.SetOutput(io.Discard)
	if flags.Parse(args) != nil {
		return len(args)
	}
	return len(args) - flags.NArg()
}

// matchCommandLine matches the words of pattern at the start of args, and its flag, if it ends with one, anywhere after them.
func matchCommandLine(pattern, args []string) (values, rest []string, ok bool) {
	matchWord := func(expected, actual string) bool {
		if expected == "{}" {
			values = append(values, actual)
		}
		return expected == "{}" || isSynonym(expected, actual)
	}
	for ; len(pattern) > 0 && pattern[0][0] != '-'; pattern, args = pattern[1:], args[1:] {
		if len(args) == 0 || strings.HasPrefix(args[0], "-") || !matchWord(pattern[0], args[0]) {
			return nil, nil, false
		}
	}
	if len(pattern) == 0 {
		return values, args, true
	}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		if !isSynonym(pattern[0], name) {
			continue
		}
		end := i + 1
		if len(pattern) > 1 && !hasValue && end < len(args) && !strings.HasPrefix(args[end], "-") {
			value, hasValue, end = args[end], true, end+1
		}
		ok = len(pattern) == 1 || hasValue && (isSynonym(pattern[1], normalizeAliasValue(value)) || matchWord(pattern[1], value))
		return values, slices.Concat(args[:i], args[end:]), ok
	}
	return nil, nil, false
}

func isSynonym(synonyms, word string) bool {
	for synonym := range strings.SplitSeq(synonyms, "|") {
		if synonym == word {
			return true
		}
	}
	return false
}

// normalizeAliasValue makes "not planned" and "in-progress" equal to the table's not_planned and in_progress.
func normalizeAliasValue(value string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(value), " ", "_"), "-", "_")
}

// fillValues replaces {} and {1} with the first value, {2} with the second, and so on.
func fillValues(template string, quote func(string) string, values ...string) string {
	pairs := []string{"{}", quote(cmp.Or(values...))}
	for i, value := range values {
		pairs = append(pairs, "{"+strconv.Itoa(i+1)+"}", quote(value))
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

// flagArgument is one flag of a command line. name includes its dashes.
type flagArgument struct {
	name, value string
	hasValue    bool
}

// commandLine is the arguments of one command, after its name.
type commandLine struct {
	cmd         *cobra.Command
	flags       []flagArgument
	positionals []string
	queryTerms  []string
	// isRewritten means that an alias applied.
	isRewritten bool
}

// expandFlagAliases applies the flags of the alias table to args, and refuses a repeated flag that keeps only its last value.
func expandFlagAliases(root *cobra.Command, args []string) ([]string, error) {
	cmd, rest, err := root.Find(args)
	if err != nil || cmd == root || cmd.DisableFlagParsing {
		return args, nil //nolint:nilerr // cobra reports the error.
	}
	line := &commandLine{cmd: cmd}
	if !line.parseArguments(rest) {
		return args, nil
	}
	line.interpretPositionals()
	typed := line.flags
	line.flags = nil
	for _, flag := range typed {
		if err := line.addFlag(flag); err != nil {
			return nil, err
		}
	}
	if err := line.checkRepeatedFlags(); err != nil || !line.isRewritten {
		return args, err
	}
	return line.formatArguments(), nil
}

func (l *commandLine) lookupFlag(name string) *pflag.Flag {
	if long, isLong := strings.CutPrefix(name, "--"); isLong {
		return l.cmd.Flag(long)
	}
	if len(name) != len("-x") {
		return nil
	}
	return cmp.Or(l.cmd.Flags().ShorthandLookup(name[1:]), l.cmd.Root().PersistentFlags().ShorthandLookup(name[1:]))
}

// findAlias returns the first alias of the flag name whose value, {} or none, passes acceptValue.
func (l *commandLine) findAlias(name string, acceptValue func(string) bool) (to string, takesValue, found bool) {
	command := strings.Fields(l.cmd.CommandPath())[1]
	for _, a := range aliases {
		names, value, _ := strings.Cut(a.from, " ")
		if a.commands != "" && isSynonym(names, name) && (a.commands == "*" || slices.Contains(strings.Fields(a.commands), command)) && acceptValue(value) {
			return a.to, value != "", true
		}
	}
	return "", false, false
}

// parseArguments reports false for a flag that is unknown or lacks its value, which cobra then explains.
func (l *commandLine) parseArguments(args []string) bool {
	for len(args) > 0 {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			l.positionals = append(l.positionals, args...)
			break
		}
		if len(arg) < 2 || arg[0] != '-' {
			l.positionals = append(l.positionals, arg)
			continue
		}
		var flag flagArgument
		if flag.name, flag.value, flag.hasValue = strings.Cut(arg, "="); arg[1] != '-' {
			flag = flagArgument{arg[:2], strings.TrimPrefix(arg[2:], "="), len(arg) > 2}
		}
		own := l.lookupFlag(flag.name)
		takesValue, isAlias := own != nil && own.NoOptDefVal == "", false
		if own == nil {
			_, takesValue, isAlias = l.findAlias(flag.name, func(string) bool { return true })
		}
		switch {
		case takesValue && !flag.hasValue && len(args) > 0:
			flag.value, flag.hasValue, args = args[0], true, args[1:]
		case own == nil && !isAlias: // It stays as it is, so that the error names it and not an alias before it.
			flag = flagArgument{name: arg}
		case takesValue && !flag.hasValue, !takesValue && flag.hasValue && (own == nil || arg[1] != '-'):
			return false
		}
		l.flags = append(l.flags, flag)
	}
	return true
}

// interpretPositionals handles the two spellings that depend on the arguments.
func (l *commandLine) interpretPositionals() {
	hasFlag := func(names string) bool {
		return slices.ContainsFunc(l.flags, func(f flagArgument) bool { return isSynonym(names, f.name) })
	}
	switch path := l.cmd.CommandPath(); {
	case path == "kata comment" && len(l.positionals) > 1 && !hasFlag("-m|--message|--body|--body-file|--body-stdin"):
		l.flags = append(l.flags, flagArgument{"--message", strings.Join(l.positionals[1:], " "), true})
		l.positionals, l.isRewritten = l.positionals[:1], true
	case path == "kata create" && len(l.positionals) == 0 && !hasFlag("--title"):
		// -t is the title in gh, and the type in bd, whose title is an argument.
		if i := slices.IndexFunc(l.flags, func(f flagArgument) bool { return f.name == "-t" }); i >= 0 {
			l.flags[i].name = "--title"
		}
	}
}

func (l *commandLine) addFlag(flag flagArgument) error {
	isOwn := l.lookupFlag(flag.name) != nil
	to, _, found := l.findAlias(flag.name, func(value string) bool {
		return flag.hasValue && value == normalizeAliasValue(flag.value) && value != "" || !isOwn && (value == "" || value == "{}")
	})
	l.isRewritten = l.isRewritten || found
	name, value, hasValue := strings.Cut(to, " ")
	switch {
	case !found:
		l.flags = append(l.flags, flag)
	case to == "":
	case to[0] == '!':
		return failure.Usage.New("%s has no %s; %s", l.cmd.Name(), flag.name, fillValues(to[1:], sanitize.Quote, flag.value))
	case to[0] == '?':
		l.queryTerms = append(l.queryTerms, fillValues(to[1:], quoteQueryValue, flag.value))
	case to == "{}":
		l.positionals = append(l.positionals, flag.value)
	default:
		l.flags = append(l.flags, flagArgument{name, fillValues(value, strings.Clone, flag.value), hasValue})
	}
	return nil
}

// quoteQueryValue keeps commas, which separate alternatives in both spellings.
func quoteQueryValue(value string) string {
	alternatives := strings.Split(value, ",")
	for i, alternative := range alternatives {
		alternatives[i] = query.Quote(alternative)
	}
	return strings.Join(alternatives, ",")
}

// singleValueAnnotation marks a flag that has a function for its value, and keeps only the last one.
const singleValueAnnotation = "kata_single_value"

func (l *commandLine) checkRepeatedFlags() error {
	values := map[string]string{}
	for _, flag := range l.flags {
		if !flag.hasValue {
			continue
		}
		own := l.lookupFlag(flag.name)
		if own == nil || l.cmd.Root().PersistentFlags().Lookup(own.Name) != nil || own.Value.Type() != "string" && own.Annotations[singleValueAnnotation] == nil {
			continue
		}
		if earlier, repeated := values[own.Name]; repeated && earlier != flag.value {
			remedy := "keep one"
			if slices.Contains(strings.Fields(filterCommands), l.cmd.Name()) {
				remedy += ", or select either with a query, as in --query priority:0,1"
			}
			return failure.Validation.New("--%s is given twice, and only the last value would count; %s", own.Name, remedy)
		}
		values[own.Name] = flag.value
	}
	return nil
}

func (l *commandLine) formatArguments() []string {
	args := strings.Fields(l.cmd.CommandPath())[1:]
	terms := l.queryTerms
	for _, flag := range l.flags {
		switch {
		case flag.name == "--query" && len(l.queryTerms) > 0:
			terms = append(terms, "("+flag.value+")")
		case !flag.hasValue:
			args = append(args, flag.name)
		case strings.HasPrefix(flag.name, "--"):
			args = append(args, flag.name+"="+flag.value)
		default:
			args = append(args, flag.name, flag.value)
		}
	}
	if len(terms) > 0 {
		args = append(args, "--query="+strings.Join(terms, " "))
	}
	return slices.Concat(args, []string{"--"}, l.positionals)
}
