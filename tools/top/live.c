// SPDX-License-Identifier: GPL-2.0
/*
 * The live view of pmcdev top: draws the table with curses, and acts on keys. A
 * build without ncurses leaves this file out.
 */
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "top.h"

#define KEYS \
	"i instructions  c IPC  m misses  < > column  r reverse  g cgroups  q quit"

struct live {
	struct source *source;
	struct view *view;
	size_t first; /* the row at the top of the screen */
	size_t page; /* the rows that fit */
	const char *remark; /* shown in place of KEYS, until a key is pressed */
	bool quit;
};

/* We set no locale, and curses can then place only ASCII. */
static void put_line(int y, const char *text, attr_t look)
{
	int x = 0;

	for (; *text && x < COLS; text++) {
		unsigned char c = (unsigned char)*text;

		/* A character of several bytes becomes a single '?'. */
		if ((c & 0xc0) != 0x80)
			mvaddch(y, x++, (c < 0x7f ? c : '?') | look);
	}
	mvhline(y, x, ' ' | look, COLS - x);
}

static void scroll_into_range(struct live *live, int header)
{
	size_t count = live->view->rows.count;
	int room = LINES - header - 3; /* the header, the total and the keys */

	live->page = room > 0 ? (size_t)room : 0;
	if (live->first + live->page > count)
		live->first = count > live->page ? count - live->page : 0;
}

static void compose(FILE *out, const struct live *live)
{
	const struct source *source = live->source;
	const struct view *view = live->view;

	if (!source->collector.interval.time)
		fputs("Counting the first interval...\n", out);
	else
		top_print_title(out, source, view);
	for (size_t i = 0; i < source->notes.count; i++)
		fprintf(out, "%s\n", source->notes.at[i]);
	top_print_header(out, source, view, COLS);
	top_print_row(out, source, view, records_at(&view->total, 0), COLS);
	for (size_t i = live->first;
	     i < view->rows.count && i < live->first + live->page; i++)
		top_print_row(out, source, view, records_at(&view->rows, i),
			      COLS);
}

static void draw(struct live *live)
{
	int header = 1 + (int)live->source->notes.count;
	char *text = NULL, *rest;
	size_t size = 0;
	FILE *out = must_open_text(&text, &size);

	scroll_into_range(live, header);
	compose(out, live);
	must_close_text(out);

	erase();
	rest = text;
	for (int y = 0; rest && y < LINES - 1; y++)
		put_line(y, strsep(&rest, "\n"),
			 y == header	 ? A_REVERSE :
			 y == header + 1 ? A_BOLD :
					   A_NORMAL);
	put_line(LINES - 1, live->remark ? live->remark : KEYS, A_REVERSE);
	refresh();
	free(text);
}

static void sort_by(struct live *live, int column)
{
	if (column_exists(live->source, column))
		live->view->sort = column;
	else
		live->remark = "That is not counted here; start top with -e";
}

static void sort_by_neighbour(struct live *live, int step)
{
	int column = live->view->sort;

	do
		column = (column + step + NR_COLUMNS) % NR_COLUMNS;
	while (!column_exists(live->source, column));
	live->view->sort = column;
}

static bool scroll_by_key(struct live *live, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : live->page;

	if (key == KEY_DOWN || key == KEY_NPAGE)
		live->first += step;
	else if (key == KEY_UP || key == KEY_PPAGE)
		live->first -= step < live->first ? step : live->first;
	else
		return false;
	return true;
}

static void press(struct live *live, int key)
{
	live->remark = NULL;
	if (scroll_by_key(live, key))
		return;
	switch (key) {
	case 'i':
		sort_by(live, live->source->instructions);
		break;
	case 'c':
		sort_by(live, COLUMN_IPC);
		break;
	case 'm':
		sort_by(live, live->source->misses);
		break;
	case '<':
	case KEY_LEFT:
		sort_by_neighbour(live, -1);
		break;
	case '>':
	case KEY_RIGHT:
		sort_by_neighbour(live, 1);
		break;
	case 'r':
		live->view->reverse = !live->view->reverse;
		break;
	case 'g':
		live->view->by_cgroup = !live->view->by_cgroup;
		break;
	case 'q':
		live->quit = true;
		break;
	default:
		return;
	}
	live->first = 0;
}

static void leave_screen(void)
{
	if (!isendwin())
		endwin();
}

static void enter_screen(void)
{
	if (!newterm(NULL, stdout, stdin))
		die("cannot drive this terminal; set TERM to its type, or add -b");
	atexit(leave_screen);
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	curs_set(0);
}

void top_live(struct source *source, struct view *view, uint64_t iterations)
{
	struct live live = { .source = source, .view = view };
	int key;

	enter_screen();
	/* isatty() fails once the terminal has hung up. */
	while (!live.quit && !stop_signal() && !source->stopped &&
	       !source->ended && isatty(STDIN_FILENO)) {
		view_rank(view, source);
		draw(&live);
		/* The last interval stays on the screen as long as the others. */
		if (source_next(source, STDIN_FILENO) && !iterations--)
			break;
		while ((key = getch()) != ERR)
			press(&live, key);
	}
	leave_screen();
}
