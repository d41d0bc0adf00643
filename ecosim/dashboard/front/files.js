// Downloads, and the runs that are saved beside the server.

const DOWNLOADS = {
  scenario: ["Scenario", "TOML, with every intervention. Its first line replays this run."],
  data: ["Data", "CSV, with every recorded row since step 0."],
  figures: ["Figures", "A ZIP of the library's plots of this run, as PNG and SVG."],
};

const FilesPanel = {
  components: { Icon },
  props: ["runs", "folder", "busy"],
  template: templates.files,
  data: () => ({ DOWNLOADS }),
  methods: FORMATS,
};
