# Tesseract with English, for the tests of --ocr.
if ! command -v tesseract >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    tesseract-ocr tesseract-ocr-eng >/dev/null
fi
