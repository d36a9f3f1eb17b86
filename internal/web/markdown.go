package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// maxMarkdownBytes is the longest text, in bytes, that is formatted. Some constructs take quadratic time.
const maxMarkdownBytes = 64 << 10

// markdown renders GitHub's dialect, less all that could act: tags show as text, and an image is a link to it.
type markdown struct {
	parser   parser.Parser
	renderer html.Renderer
}

func newMarkdown() markdown {
	link := html.NodeRendererFunc(renderLink)
	return markdown{
		// These are CommonMark's parsers, without the two for HTML.
		parser.New(
			parser.WithDefaultParsers(false),
			parser.WithBlockParsers(
				util.Prioritized(parser.NewSetextHeadingParser(), 100),
				util.Prioritized(parser.NewThematicBreakParser(), 200),
				util.Prioritized(parser.NewListParser(), 300),
				util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewCodeBlockParser(), 500),
				util.Prioritized(parser.NewATXHeadingParser(), 600),
				util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800),
				util.Prioritized(parser.NewParagraphParser(), 1000),
			),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100),
				util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300),
				util.Prioritized[parser.InlineParser](emphasisParser{parser.NewEmphasisParser()}, 500),
			),
			parser.WithParagraphTransformers(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)),
			parser.WithExtensions(extension.NewGFMParser()),
		),
		html.New(
			html.WithHardWraps(),
			html.WithExtensions(
				// The content security policy refuses a style attribute.
				extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
				extension.NewStrikethroughHTMLRenderer(),
				extension.NewTaskListItemHTMLRenderer(),
			),
			html.WithNodeRenderers(map[ast.NodeKind]html.NodeRenderer{ast.KindLink: link, ast.KindImage: link, ast.KindAutoLink: link}),
		),
	}
}

// emphasisParser leaves double underscores as text. In an issue they are names such as __init__.py, and ** is bold.
type emphasisParser struct{ parser.InlineParser }

// Parse implements parser.InlineParser.
func (p emphasisParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if line, _ := block.PeekLine(); line[0] == '_' && (bytes.HasPrefix(line, []byte("__")) || block.PrecedingCharacter() == '_') {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

func (m markdown) renderHTML(text string) (template.HTML, error) {
	if len(text) > maxMarkdownBytes {
		return template.HTML(`<div class="verbatim">` + template.HTMLEscapeString(text) + "</div>"), nil
	}
	var out strings.Builder
	source := []byte(text)
	err := m.renderer.Render(&out, source, m.parser.Parse(source))
	return template.HTML(out.String()), err
}

// renderLink links only to the web and to mail. Any other target, such as a file of the repository, is a tooltip.
func renderLink(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = n.Destination.Value(source)
	case *ast.Image:
		target, label = n.Destination.Value(source), "[image] "
	case *ast.AutoLink:
		target, label = n.Destination.Value(source), n.Label.Value(source)
	}
	var err error
	switch escape := template.HTMLEscapeString; {
	case !entering:
		_, err = io.WriteString(w, "</a>")
	case isExternalURL(target):
		_, err = fmt.Fprintf(w, `<a href="%s" target="_blank" rel="noreferrer">%s`, escape(target), escape(label))
	default:
		_, err = fmt.Fprintf(w, `<a title="%s">%s`, escape(target), escape(label))
	}
	return ast.WalkContinue, err
}

// isExternalURL reports whether text is an address that is safe to link to.
func isExternalURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"))
}
