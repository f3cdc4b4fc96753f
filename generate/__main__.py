from generate.files import ROOT, files

for name, text in files().items():
    (ROOT / name).write_text(text)
