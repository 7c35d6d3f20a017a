"""Help with the options under headings, for the commands that have many."""

import click

_SECTIONS = {
    "Main options": "k output overwrite model effort seed",
    "Reading the input": (
        "text id where format encoding sheet header_row no_header records vocabulary"
    ),
    "Cleaning the text": (
        "language stop_words keep_words stem min_count min_documents max_share keep_repeats"
    ),
    "Guiding the topics": "embeddings covariates date_order seed_words short_texts",
    "Sampling by hand": "chains sweeps burn_in lag alpha beta",
    "Bigram and window models": "window prior strength gamma min_pair_documents",
    "Phrase models": "phrase_count max_length significance grouping",
    "Running": "device threads memory checkpoint_every resume",
    "Printing": "words as_json quiet help",
}


class SectionedCommand(click.Command):
    """An option that no section names is a main one."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            "help" if "--help" in option.opts else option.name: record
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx))
        }
        sections = {
            heading: [records.pop(name) for name in names.split() if name in records]
            for heading, names in _SECTIONS.items()
        }
        sections["Main options"] += records.values()
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)
