package tui

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// Limits of what an attachment's page displays.
const (
	maxImagePixels   = 40_000_000
	maxAttachmentLen = 1 << 20
)

// attachmentPage shows a text attachment, or a PNG or JPEG image at the resolution of the terminal's cells.
type attachmentPage struct {
	board *board.Board
	issue *issue.Issue
	name  string

	isLoaded bool
	text     string
	image    image.Image
	// lines are laid out for width and height.
	lines              []string
	width, height, top int
}

func (p *attachmentPage) prepareLoad() job {
	isLoaded := p.isLoaded
	return func(ctx context.Context) (func(), error) {
		if isLoaded {
			return func() {}, nil
		}
		attachment, err := view.ReadAttachment(ctx, p.board, string(p.issue.UID), p.name)
		text, decoded := "", decodeImage(attachment.Content)
		if decoded == nil && attachment.IsText() {
			text = sanitize.Cut(strings.ToValidUTF8(string(attachment.Content), "\ufffd"), maxAttachmentLen)
		}
		return func() { p.isLoaded, p.text, p.image, p.width = true, text, decoded, 0 }, err
	}
}

// decodeImage returns nil for anything but a PNG or JPEG of at most maxImagePixels.
func decodeImage(content []byte) image.Image {
	config, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil || config.Width*config.Height > maxImagePixels || config.Width*config.Height == 0 {
		return nil
	}
	decode := png.Decode
	if format == "jpeg" {
		decode = jpeg.Decode
	}
	decoded, err := decode(bytes.NewReader(content))
	if err != nil {
		return nil
	}
	return decoded
}

func (p *attachmentPage) getSelected() *issue.Issue { return p.issue }

func (p *attachmentPage) getEnterTarget() *issue.Issue { return nil }

func (p *attachmentPage) scrollBy(lines, pages int) bool {
	p.top = max(min(p.top+lines+pages*max(p.height-2, 1), len(p.lines)-p.height+1), 0)
	return false
}

func (p *attachmentPage) renderLines(width, height int, _ func(string) string) []string {
	if p.width != width || p.height != height {
		if p.width, p.height, p.lines = width, height, wrapText(p.text, width-4); p.image != nil {
			p.lines = renderImage(p.image, max(width-4, 1), max(height-1, 1))
		}
	}
	p.scrollBy(0, 0)
	heading := bold.applyTo(sanitizeLine(p.name)) + "  " + faint.applyTo(sanitizeLine("save it with: kata attachment "+p.issue.ShortID+" "+sanitize.Quote(p.name)+" --output FILE"))
	return prefixLines("  ", append([]string{heading}, p.lines[min(p.top, len(p.lines)):min(p.top+height, len(p.lines))]...))
}

// renderImage scales an image down to fit, with two pixels in each cell.
func renderImage(source image.Image, width, height int) (lines []string) {
	bounds := source.Bounds()
	scale := max((bounds.Dx()+width-1)/width, (bounds.Dy()+2*height-1)/(2*height))
	getAverage := func(left, top int) color.Color {
		var r, g, b, count uint32
		for y := top; y < top+scale; y += (scale + 3) / 4 {
			for x := left; x < left+scale; x += (scale + 3) / 4 {
				pixelR, pixelG, pixelB, _ := source.At(min(x, bounds.Max.X-1), min(y, bounds.Max.Y-1)).RGBA()
				r, g, b, count = r+pixelR>>8, g+pixelG>>8, b+pixelB>>8, count+1
			}
		}
		return color.RGBA{uint8(r / count), uint8(g / count), uint8(b / count), 255}
	}
	for y := bounds.Min.Y; y < bounds.Max.Y; y += 2 * scale {
		var line strings.Builder
		for x := bounds.Min.X; x < bounds.Max.X; x += scale {
			line.WriteString(ansi.Style{}.ForegroundColor(getAverage(x, y)).BackgroundColor(getAverage(x, y+scale)).String() + "▀")
		}
		lines = append(lines, line.String()+ansi.ResetStyle)
	}
	return lines
}

func (m *model) openAttachForm(is *issue.Issue) tea.Cmd {
	submit := func(ctx context.Context, input submission) (string, error) {
		source, err := os.Open(input.values["path"])
		if err != nil {
			return "", err
		}
		defer source.Close()
		file, err := ops.ReadFile(filepath.Base(source.Name()), source)
		if err != nil {
			return "", err
		}
		return m.applyOperation(ctx, "attached "+file.Name+" to", &ops.Attach{Target: newTarget(is), Files: []ops.File{file}})
	}
	return m.openForm("Attach a file to", is, func() (*form, error) { return newForm(submit, newLineField("path", "The file's path")), nil })
}
