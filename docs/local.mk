# The manual: the pages here, and man pages that are made from the installed headers.

EXTRA_DIST += build-aux/make-man-pages.awk docs

man_headers = $(include_HEADERS) $(pkginclude_HEADERS)
man3_pages = man/man3
installed_man3 = $(DESTDIR)$(mandir)/man3

$(man3_pages)/cltensor.3: build-aux/make-man-pages.awk build-aux/read-headers $(man_headers) Makefile
	$(AM_V_GEN)rm -rf $(man3_pages) && $(MKDIR_P) $(man3_pages) && \
	$(SHELL) $(srcdir)/build-aux/read-headers $(man_headers:%=$(srcdir)/%) >man/records && \
	$(AWK) -v directory=$(man3_pages) -v version=$(VERSION) -f $(srcdir)/build-aux/make-man-pages.awk man/records

all-local: $(man3_pages)/cltensor.3

install-data-local: $(man3_pages)/cltensor.3
	$(MKDIR_P) '$(installed_man3)'
	$(INSTALL_DATA) $(man3_pages)/*.3 '$(installed_man3)'

uninstall-local: $(man3_pages)/cltensor.3
	for page in $(man3_pages)/*.3; do rm -f '$(installed_man3)'/"$${page##*/}"; done

mostlyclean-local:
	rm -rf man
