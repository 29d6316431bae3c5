package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/quota/input"
)

// planExtensions tell a file's name from a word of a plan.
var planExtensions = []string{".csv", ".tsv", ".tab", ".txt", ".yaml", ".yml", ".json", ".md", ".markdown", ".rst", ".org", ".wiki", ".adoc", ".html"}

// withFiles puts each file's text in place of its name. Only a terminal does that: a chat names no file of this machine.
func withFiles(args []string, s streams) ([]string, error) {
	if len(args) == 0 && !s.interactive() {
		args = []string{"-"}
	}
	var words []string
	for _, arg := range args {
		extension := strings.ToLower(filepath.Ext(arg))
		isFile := slices.Contains(planExtensions, extension) || strings.ContainsRune(arg, filepath.Separator) && !strings.Contains(arg, "=")
		switch {
		case slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, extension):
			return nil, fmt.Errorf("%s is a workbook; save its sheet as CSV, and name that", arg)
		case arg == "-" || isFile:
			text, err := planText(arg, s.in)
			if err != nil {
				return nil, err
			}
			words = append(words, text+"\n")
		default:
			words = append(words, arg)
		}
	}
	return words, nil
}

func planText(path string, in io.Reader) (string, error) {
	if path == "-" {
		path = "standard input"
	} else {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("%w; check the file's name", err)
		}
		defer file.Close()
		in = file
	}
	text, err := readPasted(in)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return "", fmt.Errorf(`%s is empty; say which machines, as in "estimate 20 x n1-standard-8 gpu=v100:4"`, path)
	}
	return string(text), nil
}

func readPasted(in io.Reader) ([]byte, error) {
	text, err := input.Read(in, 2*commands.LongestText+2) // UTF-16 takes twice the room
	if errors.Is(err, input.ErrTooLarge) {
		err = fmt.Errorf("it is over %d MiB; give only the part that matters", commands.LongestText>>20)
	}
	return text, err
}
