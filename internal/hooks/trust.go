package hooks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// getUserPath joins elements to the directory in the environment variable homeVariable, or else to defaultName in the user's home.
func getUserPath(homeVariable, defaultName string, elements ...string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv(homeVariable), filepath.Join(home, defaultName)), filepath.Join(elements...))
}

// readUserSettings returns the root of a JSON file with comments, or an absent node if the file cannot be read.
func readUserSettings(path string) jsonedit.Node {
	data, _ := os.ReadFile(path)
	doc, err := jsonedit.Parse(data, jsonedit.WithComments)
	if err != nil {
		return jsonedit.Node{}
	}
	return doc.Root()
}

// containsPath reports whether path is directory or lies beneath it.
func containsPath(directory, path string) bool {
	relative, err := filepath.Rel(directory, path)
	return err == nil && filepath.IsLocal(relative)
}

// isTrustedByGemini applies Gemini CLI's rule: the longest matching path in trustedFolders.json decides.
func isTrustedByGemini(directory string) bool {
	isEnforced := true
	settings := readUserSettings(getUserPath("GEMINI_CLI_HOME", "", ".gemini", "settings.json"))
	_ = settings.Get("security").Get("folderTrust").Get("enabled").Decode(&isEnforced)
	if !isEnforced || os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" {
		return true
	}
	var levelsByPath map[string]string
	rulesPath := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), getUserPath("GEMINI_CLI_HOME", "", ".gemini", "trustedFolders.json"))
	_ = readUserSettings(rulesPath).Decode(&levelsByPath)
	var longestPath string
	for path, level := range levelsByPath {
		scope := path
		if level == "TRUST_PARENT" {
			scope = filepath.Dir(path)
		}
		if containsPath(scope, directory) && len(path) > len(longestPath) {
			longestPath = path
		}
	}
	return levelsByPath[longestPath] == "TRUST_FOLDER" || levelsByPath[longestPath] == "TRUST_PARENT"
}

func explainGeminiDistrust(repo Repository) string {
	if isTrustedByGemini(repo.Root) {
		return ""
	}
	return "Gemini CLI does not trust this directory; start gemini here and trust it"
}

func explainCopilotDistrust(repo Repository) string {
	var directories []string
	_ = readUserSettings(getUserPath("COPILOT_HOME", ".copilot", "config.json")).Get("trustedFolders").Decode(&directories)
	if slices.ContainsFunc(directories, func(directory string) bool {
		return containsPath(directory, repo.Root) || containsPath(directory, repo.getMainRoot())
	}) {
		return ""
	}
	return "Copilot CLI does not trust this directory; start copilot here and trust it"
}

func explainQwenDistrust(repo Repository) string {
	var status string
	_ = readUserSettings(getUserPath("QWEN_HOME", ".qwen", "hookApprovals.json")).Get(repo.Root).Get("status").Decode(&status)
	if status == "approved" {
		return ""
	}
	return "Qwen Code has no approval for this directory; start qwen here and approve them"
}
