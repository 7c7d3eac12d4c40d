# Turns the public headers into man pages. Needs only POSIX awk.
#   read-headers cltensor.h cltensor/NAME.h... | awk -v directory=DIR -v version=VERSION -f make-man-pages.awk
#
# cltensor.h becomes cltensor(3), with a list of the other pages. Each other header becomes cltensor-NAME(3),
# and each of its functions, types and macros gets a page that stands for that one.
#
# The first comment describes the header, and its first sentence is the summary. A later comment describes the
# declarations below it, up to a blank line. In a comment, " - " starts an item of a list, a line indented by 2
# is a row of a table whose columns are two spaces apart, and one indented by 4 is an example.

function escape(text,    parts, count, i) {
    count = split(text, parts, /\\/)
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text "\\e" parts[i]
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    return "\\&" text
}

# Sets `parameters` in italics and the library's names in bold, and makes a header a reference to its page.
function prose(text,    done, word) {
    text = escape(text)
    while (match(text, /`[^`]+`|<cltensor\/[a-z_]+\.h>|(clt|CLT|CLTENSOR)_[A-Za-z0-9_]+/)) {
        word = substr(text, RSTART, RLENGTH)
        done = done substr(text, 1, RSTART - 1)
        text = substr(text, RSTART + RLENGTH)
        if (word ~ /^`/)
            done = done "\\fI" substr(word, 2, length(word) - 2) "\\fP"
        else if (word ~ /^</)
            done = done "\\fBcltensor\\-" substr(word, 11, length(word) - 13) "\\fP(3)"
        else
            done = done "\\fB" word "\\fP"
    }
    return done text "\n"
}

function describe(comment,    lines, count, i, line, form, next_form, roff) {
    count = split(comment, lines, "\n")
    form = "text"
    for (i = 1; i <= count; i++) {
        line = lines[i]
        if (line == "")
            next_form = "gap"
        else if (line ~ /^ - /)
            next_form = "list"
        else if (line ~ /^  [^ ].*  /)
            next_form = "table"
        else if (line ~ /^  /)
            next_form = form == "list" || form == "table" ? form : "example"
        else
            next_form = "text"

        if (form == "example" && next_form != form)
            roff = roff ".EE\n.RE\n"
        if (next_form != form && (next_form == "text" || next_form == "example"))
            roff = roff ".PP\n" (next_form == "example" ? ".RS 4\n.EX\n" : "")
        form = next_form

        if (form == "example") {
            roff = roff escape(substr(line, 5)) "\n"
        } else if (line ~ /^ - /) {
            roff = roff ".IP \\(bu 2\n" prose(substr(line, 4))
        } else if (line ~ /^  [^ ].*  /) {
            line = substr(line, 3)
            roff = roff ".TP\n.B " escape(substr(line, 1, index(line, "  ") - 1)) "\n"
            line = substr(line, index(line, "  "))
            sub(/^ +/, "", line)
            roff = roff prose(line)
        } else if (form != "gap") {
            sub(/^ +/, "", line)
            roff = roff prose(line)
        }
    }
    return roff (form == "example" ? ".EE\n.RE\n" : "")
}

function add_name(name) {
    names = names ", " name
    print ".so man3/" page ".3" >(directory "/" name ".3")
    close(directory "/" name ".3")
}

function declaration(type, name) {
    return type (type ~ /\*$/ ? "" : " ") name
}

# A prototype is filled to the reader's width, and breaks only between its parameters.
function prototype(    text, i) {
    for (i = 5; i < NF; i += 2)
        text = text (i > 5 ? ", " : "") declaration($i, $(i + 1))
    text = declaration($3, $2) "(" (text == "" ? "void" : text) ");"
    gsub(/ /, "\\ ", text)
    gsub(/,\\ /, ", ", text)
    return ".in +4\n.ti -4\n\\fB" text "\\fP" ($4 == "" ? "" : " " escape($4)) "\n.in\n"
}

function end_block() {
    if (page != "" && introduction == "")
        introduction = comment
    else if (code != "")
        body = body ".PP\n" code (comment != "" ? ".RS\n" describe(comment) ".RE\n" : "")
    else if (comment != "")
        body = body ".PP\n" describe(comment)
    comment = code = ""
}

function write_page(page, names, summary, header, description, see_also,    file) {
    file = directory "/" page ".3"
    print ".TH " toupper(page) " 3 \"\" \"cltensor " version "\" \"cltensor Manual\"\n.nh\n.nr HY 0\n.ad l" >file
    print ".SH NAME\n" page names " \\- " substr(escape(summary), 3) >file
    print ".SH SYNOPSIS\n.B #include <" header ">\n.PP" >file
    print "Build with \\fBpkg\\-config \\-\\-cflags \\-\\-libs " \
        (page == "cltensor-mpi" ? "cltensor\\-mpi" : "cltensor") "\\fP." >file
    print ".SH DESCRIPTION\n" description ".SH SEE ALSO\n" see_also >file
    close(file)
}

function end_header(    summary) {
    end_block()
    summary = introduction
    gsub(/\n/, " ", summary)
    sub(/\.( .*)?$/, "", summary)
    sub(/^cltensor: /, "", summary)
    if (page == "cltensor") {
        main_summary = summary
        main_description = describe(introduction)
    } else if (page != "") {
        write_page(page, names, summary, header in included ? "cltensor.h" : header, describe(introduction) body,
                   "\\fBcltensor\\fP(3), which says what holds for every call.")
        contents = contents ".TP\n\\fB" escape(page) "\\fP(3)\n" prose(summary ".")
    }
    introduction = body = names = ""
}

BEGIN { FS = "\t" }

$1 == "header" {
    end_header()
    header = $2
    page = substr(header, 1, length(header) - 2)
    sub(/\//, "-", page)
}
$1 == "include" && page == "cltensor" { included[$2] }
$1 == "gap" || $1 == "comment" && $2 == 1 { end_block() }
$1 == "comment" { comment = comment (comment != "" ? "\n" : "") $3 }
$1 == "function" { code = code prototype() }
$1 == "code" { code = code ".EX\n" escape($3) "\n.EE\n" }
($1 == "function" || $1 == "code") && $2 != "" { add_name($2) }

END {
    end_header()
    write_page("cltensor", "", main_summary, "cltensor.h",
               main_description ".SH PAGES\nThe name of a function, a type or a macro also leads to its page.\n" contents,
               "\\fBcltensor\\fP(1)")
}
